// What only flexible shaders need: their sizes, and the source of each argument, left to
// specialisation, and values for the steps that it skips.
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

// A step that is skipped leaves its values unwritten, and later conditions combine them with others
// that decide. But a driver built on LLVM may take even `true || unwritten` for false. Only values
// that a thread has once reach such conditions, so its long arrays are spared the clearing.
inline void clear_single_values(Module &module) {
    std::map<Id, Id> zeros;
    for (auto &[op, operands, when] : module.code) {
        if (op != spv::OpVariable || operands.size() > 3) {
            continue;
        }
        const Instruction &held = module.original(module.original(operands[0]).operands[2]);
        const bool is_single =
            held.op == spv::OpTypeArray
                ? module.original(held.operands[2]).operands[2] < device::kMaxItems
                : held.op == spv::OpTypeInt && held.operands[1] >= 32;
        if (!is_single) {
            continue;
        }
        const auto [zero, is_new] = zeros.try_emplace(held.result());
        if (is_new) {
            zero->second = module.new_id();
            module.declarations.push_back({spv::OpConstantNull, {held.result(), zero->second}});
        }
        operands.push_back(zero->second);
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
