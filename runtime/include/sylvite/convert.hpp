// The C++ forms of sylvite/convert.h.
#ifndef SYLVITE_CONVERT_HPP
#define SYLVITE_CONVERT_HPP

#include "sylvite/convert.h"
#include "sylvite/core.hpp"

namespace sylvite {

struct ConvertOptions : sylvite_convert_options {
    ConvertOptions() : sylvite_convert_options(sylvite_convert_defaults()) {}
    ConvertOptions(const sylvite_convert_options &options) : sylvite_convert_options(options) {}
};

struct QuantizeOptions : sylvite_quantize_options {
    QuantizeOptions() : sylvite_quantize_options(sylvite_quantize_defaults()) {}
    QuantizeOptions(const sylvite_quantize_options &options) : sylvite_quantize_options(options) {}
    explicit QuantizeOptions(sylvite_format wanted) : QuantizeOptions() { format = wanted; }
    QuantizeOptions(sylvite_format wanted, int64_t rows, int64_t columns)
        : QuantizeOptions(wanted) {
        block_rows = rows;
        block_columns = columns;
    }
};

inline void convert(const Tensor &x, const Tensor &out, const ConvertOptions &options = {},
                    sylvite_context *context = nullptr) {
    check(sylvite_convert(context, &x, nullptr, &out, &options));
}

inline void add_and_convert(const Tensor &x, const Tensor &add, const Tensor &out,
                            const ConvertOptions &options = {},
                            sylvite_context *context = nullptr) {
    check(sylvite_convert(context, &x, &add, &out, &options));
}

inline void quantize(const Tensor &x, const Tensor &data, const Tensor &scales,
                     const QuantizeOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_quantize(context, &x, &data, &scales, &options));
}

inline void dequantize(const Tensor &data, const Tensor &scales, const Tensor &out,
                       const QuantizeOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_dequantize(context, &data, &scales, &out, &options));
}

}  // namespace sylvite

#endif
