// The shuffles in C++. sylvite/shuffle.h documents them.
#ifndef SYLVITE_SHUFFLE_HPP
#define SYLVITE_SHUFFLE_HPP

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "sylvite/core.hpp"
#include "sylvite/shuffle.h"

namespace sylvite {

struct ShuffleOptions : sylvite_shuffle_options {
    ShuffleOptions() : sylvite_shuffle_options(sylvite_shuffle_defaults()) {}
};

inline void shuffle(const Tensor &x, const Tensor &out, const sylvite_shuffle_options &options,
                    sylvite_context *context = nullptr) {
    check(sylvite_shuffle(context, &x, &out, &options));
}

struct ConcatShuffleOptions : sylvite_concat_shuffle_options {
    ConcatShuffleOptions() : sylvite_concat_shuffle_options(sylvite_concat_shuffle_defaults()) {}
};

// `tensors` is a list in braces, an array or a vector.
template <class Tensors = std::initializer_list<Tensor>>
void concat_shuffle(const Tensors &tensors, const Tensor &out,
                    const sylvite_concat_shuffle_options &options = ConcatShuffleOptions(),
                    sylvite_context *context = nullptr) {
    const auto count = static_cast<int64_t>(std::size(tensors));
    check(sylvite_concat_shuffle(context, std::data(tensors), count, &out, &options));
}

template <class Tensors = std::initializer_list<Tensor>>
Tensor
concat_shuffle_describe(const Tensors &tensors,
                        const sylvite_concat_shuffle_options &options = ConcatShuffleOptions()) {
    const auto count = static_cast<int64_t>(std::size(tensors));
    Tensor out{};
    check(sylvite_concat_shuffle_describe(std::data(tensors), count, &out, &options));
    return out;
}

// A factor converts to it.
struct PixelShuffleOptions : sylvite_pixel_shuffle_options {
    PixelShuffleOptions(int64_t upscale)
        : sylvite_pixel_shuffle_options(sylvite_pixel_shuffle_defaults()) {
        factor = upscale;
    }
    PixelShuffleOptions(const sylvite_pixel_shuffle_options &options)
        : sylvite_pixel_shuffle_options(options) {}
};

inline void pixel_shuffle(const Tensor &x, const Tensor &out, const PixelShuffleOptions &options,
                          sylvite_context *context = nullptr) {
    check(sylvite_pixel_shuffle(context, &x, &out, &options));
}

inline Tensor pixel_shuffle_describe(const Tensor &x, const PixelShuffleOptions &options) {
    Tensor out{};
    check(sylvite_pixel_shuffle_describe(&x, &out, &options));
    return out;
}

inline void pixel_unshuffle(const Tensor &x, const Tensor &out, const PixelShuffleOptions &options,
                            sylvite_context *context = nullptr) {
    check(sylvite_pixel_unshuffle(context, &x, &out, &options));
}

inline Tensor pixel_unshuffle_describe(const Tensor &x, const PixelShuffleOptions &options) {
    Tensor out{};
    check(sylvite_pixel_unshuffle_describe(&x, &out, &options));
    return out;
}

}  // namespace sylvite

#endif
