#include "generators/vulkan/spirv.h"

#include <set>
#include <stdexcept>

#include "generators/vulkan/spirv_buffers.h"
#include "generators/vulkan/spirv_flexible.h"
#include "generators/vulkan/spirv_floats.h"
#include "generators/vulkan/spirv_narrow.h"

namespace sylvite::shaders {
namespace {

using namespace spirv;

// OpEntryPoint has a model, a function, a name that ends with the word whose last byte is zero,
// and the interface's variables.
void rename_to_main(Words &operands) {
    const auto name = operands.begin() + 2;
    const auto last =
        std::find_if(name, operands.end(), [](uint32_t word) { return word >> 24 == 0; });
    const Words main = literal_string("main");
    operands.insert(operands.erase(name, last + 1), main.begin(), main.end());
}

void correct_instructions(Module &module) {
    for (Instruction &line : module.preamble) {
        if (line.op == spv::OpEntryPoint) {
            rename_to_main(line.operands);
        }
    }
    module.rewrite_code([&](Instruction &instruction) {
        auto &[op, operands, when] = instruction;
        switch (op) {
        case spv::OpShiftRightLogical: {  // Halide uses it for signed integers too.
            const Instruction &type = module.original(operands[0]);
            if (type.op == spv::OpTypeInt && type.operands[2] != 0) {
                op = spv::OpShiftRightArithmetic;
            }
            break;
        }
        // A NaN differs from everything.
        case spv::OpFOrdNotEqual: op = spv::OpFUnordNotEqual; break;
        // A row's serial loops run for a few turns, which specialisation makes constant.
        case spv::OpLoopMerge: operands[2] = spv::LoopControlUnrollMask; break;
        // The control barrier before it already orders workgroup memory, which is all that threads
        // share.
        case spv::OpMemoryBarrier: return;
        default: break;
        }
        module.emit(op, operands);
    });
}

// Drops Halide's declarations of its buffers and its block of scalars, with what only they need,
// and returns their variables in the order of their bindings.
std::vector<Id> take_bound_variables(Module &module) {
    std::map<uint32_t, Id> by_binding;
    std::set<Id> dropped;
    for (const auto &[op, operands, when] : module.decorations) {
        if (op == spv::OpDecorate && operands[1] == spv::DecorationBinding) {
            by_binding[operands[2]] = operands[0];
        } else if (op == spv::OpMemberDecorate) {
            dropped.insert(operands[0]);
        }
    }
    for (const Instruction &declaration : module.declarations) {
        if (declaration.op == spv::OpTypeRuntimeArray || dropped.count(declaration.type()) != 0 ||
            (declaration.op == spv::OpTypePointer &&
             declaration.operands[1] == spv::StorageClassUniform)) {
            dropped.insert(declaration.result());
        }
    }
    erase_from(module.declarations,
               [&](const Instruction &line) { return dropped.count(line.result()) != 0; });
    erase_from(module.decorations,
               [&](const Instruction &line) { return dropped.count(line.operands[0]) != 0; });
    module.extensions.clear();  // Which were for narrow storage.
    std::vector<Id> variables;
    variables.reserve(by_binding.size());
    for (const auto &[binding, variable] : by_binding) {
        variables.push_back(variable);
    }
    return variables;
}

void declare_push_constants(Module &module, Id variable, uint32_t words) {
    const Id block = module.new_id();
    Words members(words + 1, module.u32());
    members[0] = block;
    module.declarations.push_back({spv::OpTypeStruct, members});
    module.decorations.push_back({spv::OpDecorate, {block, spv::DecorationBlock}});
    for (uint32_t i = 0; i < words; i++) {
        module.decorations.push_back(
            {spv::OpMemberDecorate, {block, i, spv::DecorationOffset, 4 * i}});
    }
    const Id pointer = module.type(spv::OpTypePointer, {spv::StorageClassPushConstant, block});
    module.declarations.push_back(
        {spv::OpVariable, {pointer, variable, spv::StorageClassPushConstant}});
}

// Halide loads each scalar once, in order, at the top of the function.
void move_scalars(Module &module, Id block, const ShaderInterface &interface) {
    const std::vector<ScalarSource> &scalars = interface.scalars;
    const Id push_constants = module.new_id();
    uint32_t pushed = 0;
    std::map<Id, ScalarSource> sources;  // By the pointer.
    module.rewrite_code([&](Instruction &instruction) {
        auto &[op, operands, when] = instruction;
        if (op == spv::OpInBoundsAccessChain && operands[2] == block) {
            sources[operands[1]] = scalars.at(module.original(operands[3]).operands.at(2));
            return;
        }
        if (op == spv::OpLoad && sources.count(operands[2]) != 0) {
            const ScalarSource &source = sources.at(operands[2]);
            if (source.specialised) {
                module.declarations.push_back({spv::OpSpecConstant, {operands[0], operands[1], 1}});
                return module.decorations.push_back(
                    {spv::OpDecorate, {operands[1], spv::DecorationSpecId, source.word}});
            }
            if (interface.is_flexible) {
                const Word value = baked_or_pushed(module, push_constants, pushed++);
                return module.emit(spv::OpCopyObject, {operands[0], operands[1], value.id()});
            }
            const Id pointer =
                module.type(spv::OpTypePointer, {spv::StorageClassPushConstant, module.u32()});
            operands[2] = module.compute(spv::OpAccessChain, pointer,
                                         {push_constants, module.constant(pushed++)});
        }
        module.emit(op, operands);
    });
    if (interface.is_flexible) {
        declare_push_array(module, push_constants);
    } else if (pushed > 0) {
        declare_push_constants(module, push_constants, pushed);
    }
}

// Narrow integers take a word each.
uint32_t bytes_of(const Module &module, Id type) {
    const auto &[op, operands, when] = module.original(type);
    if (op == spv::OpTypeArray) {
        return bytes_of(module, operands[1]) * module.original(operands[2]).operands.at(2);
    }
    return op == spv::OpTypeBool ? 4 : std::max(operands.at(1) / 8, 4U);
}

uint32_t shared_bytes(const Module &module) {
    uint32_t bytes = 0;
    for (const auto &[op, operands, when] : module.declarations) {
        if (op == spv::OpVariable && operands[2] == spv::StorageClassWorkgroup) {
            bytes += bytes_of(module, module.original(operands[0]).operands[2]);
        }
    }
    return bytes;
}

}  // namespace

Spirv rewrite_spirv(const std::vector<uint32_t> &words, const ShaderInterface &interface) {
    if (words.size() <= Module::kHeaderWords || words[0] != spv::MagicNumber) {
        throw std::runtime_error("Halide's device code is not the SPIR-V module that was expected");
    }
    Module module(words);
    Spirv shader;
    if (interface.is_flexible) {
        free_sizes(module);
        clear_single_values(module);
    } else {
        shader.shared_bytes = shared_bytes(module);
    }
    correct_instructions(module);

    const std::vector<Id> variables = take_bound_variables(module);
    const size_t first_buffer = interface.scalars.empty() ? 0 : 1;
    if (first_buffer != 0) {
        move_scalars(module, variables.at(0), interface);
    }
    std::map<Id, uint32_t> operands;
    for (size_t i = first_buffer; i < variables.size(); ++i) {
        operands[variables[i]] = interface.operands.at(i - first_buffer);
    }
    BufferRewriter(module, operands).run(shader);
    NarrowWidener(module).run();
    FloatRewriter(module).run();
    shader.words = module.words();
    return shader;
}

}  // namespace sylvite::shaders
