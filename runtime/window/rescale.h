// The last step of normalize and lrn: out = x * factor * scale.
#pragma once

#include "core/blocks.h"
#include "core/call.h"
#include "window/window_sums.h"

namespace sylvite::internal {

// The operands of the nest are out, x, the scale and, as kSumOperand, the factor. The last two are
// f64 if x is, and f32 otherwise.
inline constexpr int kScaleOperand = 2;

class Rescaler {
public:
    Rescaler(Call &call, sylvite_dtype dtype);

    [[nodiscard]] sylvite_dtype factor_type() const { return factor_type_; }

    // `nest` is folded. Meanwhile x is prefetched `x_ahead` bytes on, so that memory keeps reading
    // the next tile while this one is written.
    void run(LoopNest &nest, int64_t x_ahead) const;

private:
    int (*kernel_)(halide_buffer_t *, halide_buffer_t *, halide_buffer_t *, int32_t, int32_t,
                   halide_buffer_t *);
    int element_size_;
    sylvite_dtype factor_type_;
};

}  // namespace sylvite::internal
