// Leaves a flexible shader's sizes, and the source of each of its arguments, to specialisation.
#pragma once

#include "generators/device/scalars.h"
#include "generators/vulkan/spirv.h"
#include "generators/vulkan/spirv_words.h"

namespace sylvite::shaders::spirv {

inline Instruction specialised_word(Module &module, uint32_t number, uint32_t if_unset) {
    const Id id = module.new_id();
    module.decorations.push_back({spv::OpDecorate, {id, spv::DecorationSpecId, number}});
    return {spv::OpSpecConstant, {module.u32(), id, if_unset}};
}

// Of the workgroup and of its one shared array.
inline void free_sizes(Module &module) {
    const Instruction places = specialised_word(module, kSharedPlacesWord, 1);
    const auto is_shared = [&](const Instruction &line) {
        return line.op == spv::OpTypeArray &&
               module.original(line.operands[2]).operands.at(2) == algorithms::gpu::kSharedPlaces;
    };
    Section &declarations = module.declarations;
    const auto array = std::find_if(declarations.begin(), declarations.end(), is_shared);
    if (array != declarations.end()) {
        array->operands[2] = places.result();
    }
    declarations.insert(array, places);

    const Instruction lanes = specialised_word(module, kLanesWord, device::kPortableWorkgroup);
    const Id one = module.constant(1);
    const Id triple = module.type(spv::OpTypeVector, {module.u32(), 3});
    const Id size = module.new_id();
    declarations.push_back(lanes);
    declarations.push_back(
        {spv::OpSpecConstantComposite, {triple, size, lanes.result(), one, one}});
    module.decorations.push_back(
        {spv::OpDecorate, {size, spv::DecorationBuiltIn, spv::BuiltInWorkgroupSize}});
    for (auto &[op, operands, when] : module.preamble) {
        if (op == spv::OpExecutionMode && operands[1] == spv::ExecutionModeLocalSize) {
            operands[2] = device::kPortableWorkgroup;
        }
    }
}

// The shader's argument `number`, as device::kPushedCode describes.
inline Word baked_or_pushed(Module &module, Id push_constants, uint32_t number) {
    const Instruction constant = specialised_word(module, device::kConstantWords + number, 0);
    module.declarations.push_back(constant);
    const Word code(module, constant.result());
    const Word slot = code & (device::kMaxPushWords - 1);
    const Id pointer = module.compute(
        spv::OpAccessChain,
        module.type(spv::OpTypePointer, {spv::StorageClassPushConstant, module.u32()}),
        {push_constants, module.constant(0), slot.id()});
    return choose((code ^ slot) == device::kPushedCode,
                  {module, module.compute(spv::OpLoad, module.u32(), {pointer})}, code);
}

inline void declare_push_array(Module &module, Id variable) {
    const Id array = module.new_id();
    const Words of_words = {array, module.u32(), module.constant(device::kMaxPushWords)};
    module.declarations.push_back({spv::OpTypeArray, of_words});
    const Id block = module.type(spv::OpTypeStruct, {array});
    const Id pointer = module.type(spv::OpTypePointer, {spv::StorageClassPushConstant, block});
    module.declarations.push_back(
        {spv::OpVariable, {pointer, variable, spv::StorageClassPushConstant}});
    module.decorations.insert(module.decorations.end(),
                              {{spv::OpDecorate, {array, spv::DecorationArrayStride, 4}},
                               {spv::OpDecorate, {block, spv::DecorationBlock}},
                               {spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0}}});
}

}  // namespace sylvite::shaders::spirv
