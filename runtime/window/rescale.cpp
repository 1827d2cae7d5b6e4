#include "window/rescale.h"

#include <array>
#include <cstdlib>

#include "core/arithmetic.h"
#include "kernels/normalize.h"

namespace sylvite::internal {
namespace {

constexpr int64_t kOutputLead = 2048;

// To the output that is written about kOutputLead bytes later, which may lie some rows on.
int64_t output_ahead(const Block &block) {
    const Loop &rows = block.loops[1];
    const int64_t row_bytes = block.loops[0].extent * block.loops[0].stride[0];
    if (rows.extent == 1 || rows.stride[0] == row_bytes || row_bytes > 4 * kOutputLead) {
        return kOutputLead;
    }
    return ceil_div(kOutputLead, row_bytes) * rows.stride[0];
}

int32_t prefetch_distance(int64_t bytes) {
    return std::abs(bytes) < kKernelSpan ? static_cast<int32_t>(bytes) : 0;
}

}  // namespace

Rescaler::Rescaler(Call &call, sylvite_dtype dtype)
    : element_size_(dtype_info(dtype).size), factor_type_(sum_type(SumKind::kShort, dtype)) {
    static constexpr std::array kByType = {&kernels::rescale_f16, &kernels::rescale_bf16,
                                           &kernels::rescale_f32, &kernels::rescale_f64};
    kernel_ = call.choose(*kByType[float_index(dtype)]);
}

void Rescaler::run(LoopNest &nest, int64_t x_ahead) const {
    const int factor_size = dtype_info(factor_type_).size;
    for_each_block(nest, 2, [&](const Block &block) {
        kernel_(block.matrix(1, element_size_), block.matrix(kSumOperand, factor_size),
                block.matrix(kScaleOperand, factor_size), prefetch_distance(x_ahead),
                prefetch_distance(output_ahead(block)), block.matrix(0, element_size_));
    });
}

}  // namespace sylvite::internal
