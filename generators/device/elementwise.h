// GPU kernels in which an output element depends on one element of each input.
#pragma once

#include "generators/device/kernel.h"

namespace sylvite::algorithms::gpu {

using ElementFunction = std::function<Expr(const std::vector<Expr> &inputs)>;

// All of a thread's loads come before its first store, which puts them in flight together and
// makes the kernel safe in place.
inline Kernel map_elements(Kernel kernel, const std::vector<Type> &types,
                           const ElementFunction &function) {
    Place place(kernel, kernel.thread());
    std::vector<Expr> loads;
    for (const Type &type : types) {
        const int operand = static_cast<int>(loads.size()) + 1;
        loads.push_back(
            Input(operand, type).or_immediate(place.at(operand_map(operand), kernel.item)));
    }
    const Func loaded = kernel.stage(loads, Stage::kNextStep, device::kMaxItems);
    const Func results = kernel.stage({function(kernel.own(loaded).as_vector())}, Stage::kNextStep,
                                      device::kMaxItems);
    kernel.store(kernel.own(results)[0], place.at(operand_map(0), kernel.item),
                 place.exists(kernel.item), items());
    return kernel;
}

inline Kernel copy(const Kernel &blank, Type type) {
    return map_elements(blank, {type}, [](const auto &in) { return in[0]; });
}

}  // namespace sylvite::algorithms::gpu
