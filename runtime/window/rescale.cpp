#include "window/rescale.h"

#include <array>

#include "kernels/normalize.h"

namespace sylvite::internal {

Rescaler::Rescaler(Call &call, sylvite_dtype dtype)
    : element_size_(dtype_info(dtype).size), factor_type_(sum_type(SumKind::kShort, dtype)) {
    static constexpr std::array kByType = {&kernels::rescale_f16, &kernels::rescale_bf16,
                                           &kernels::rescale_f32, &kernels::rescale_f64};
    kernel_ = call.choose(*kByType[float_index(dtype)]);
}

void Rescaler::run(LoopNest &nest) const {
    const int factor_size = dtype_info(factor_type_).size;
    for_each_block(nest, 2, [&](const Block &block) {
        kernel_(block.matrix(1, element_size_), block.matrix(kSumOperand, factor_size),
                block.matrix(kScaleOperand, factor_size), block.matrix(0, element_size_));
    });
}

}  // namespace sylvite::internal
