#include "generators/vulkan/spirv.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <stdexcept>

#include "generators/device/interface.h"

namespace sylvite::shaders {
namespace {

using Words = std::vector<uint32_t>;
using Id = uint32_t;

constexpr size_t kHeaderWords = 5;
constexpr size_t kVersionWord = 1;
constexpr size_t kIdBoundWord = 3;
constexpr uint32_t kSpirv13 = 0x00010300;  // The newest that Vulkan 1.1 takes.

struct Instruction {
    spv::Op op;
    Words operands;
};

void emit(Words &section, spv::Op op, const Words &operands) {
    section.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
    section.insert(section.end(), operands.begin(), operands.end());
}

std::vector<Instruction> parse(const Words &module) {
    std::vector<Instruction> instructions;
    for (const uint32_t *at = &module.at(kHeaderWords); at < module.data() + module.size();) {
        const uint32_t *end = at + (*at >> spv::WordCountShift);
        instructions.push_back({static_cast<spv::Op>(*at & spv::OpCodeMask), Words(at + 1, end)});
        at = end;
    }
    return instructions;
}

// OpEntryPoint has a model, a function, a name that ends with the word whose last byte is zero,
// and the interface's variables.
Words renamed_to_main(const Words &operands) {
    const auto name_end = std::find_if(operands.begin() + 2, operands.end(),
                                       [](uint32_t word) { return word >> 24 == 0; });
    Words renamed = {operands[0], operands[1], 'm' | 'a' << 8 | 'i' << 16 | 'n' << 24, 0};
    renamed.insert(renamed.end(), name_end + 1, operands.end());
    return renamed;
}

class Rewriter {
public:
    Rewriter(const Words &module, const ShaderInterface &interface)
        : interface_(interface), header_(module.begin(), module.begin() + kHeaderWords) {
        const std::vector<Instruction> instructions = parse(module);
        find_uniform_block(instructions);
        for (const Instruction &instruction : instructions) {
            in_function_ = in_function_ || instruction.op == spv::OpFunction;
            if (in_function_) {
                rewrite_code(instruction);
            } else {
                rewrite_declaration(instruction);
            }
        }
        if (pushed_words_ > 0) {
            declare_push_constants();
        }
        for (const auto &[real, function] : fma_functions_) {
            define_fma(real, function);
        }
    }

    Words finish() {
        Words module = header_;
        module[kVersionWord] = kSpirv13;
        for (const Words *section :
             {&capabilities_, &preamble_, &decorations_, &declarations_, &code_}) {
            module.insert(module.end(), section->begin(), section->end());
        }
        return module;
    }

private:
    Id new_id() { return header_[kIdBoundWord]++; }

    void find_uniform_block(const std::vector<Instruction> &instructions) {
        for (const auto &[op, operands] : instructions) {
            const bool is_block = op == spv::OpDecorate && operands[1] == spv::DecorationBlock;
            const bool points_at_block =
                op == spv::OpTypePointer && uniform_block_.count(operands[2]) != 0;
            if (is_block || points_at_block) {
                uniform_block_.insert(operands[0]);
            } else if (op == spv::OpVariable && uniform_block_.count(operands[0]) != 0) {
                uniform_block_.insert(operands[1]);
            }
        }
    }

    // The type's id, declared on first use. SPIR-V forbids declaring a scalar or vector type twice.
    Id type(spv::Op op, Words operands) {
        const auto [entry, is_new] = types_.try_emplace({op, operands});
        if (is_new) {
            entry->second = new_id();
            operands.insert(operands.begin(), entry->second);
            emit(declarations_, op, operands);
        }
        return entry->second;
    }
    Id uint_type() { return type(spv::OpTypeInt, {32, 0}); }
    Id float_type() { return type(spv::OpTypeFloat, {32}); }

    void rewrite_decoration(Words operands) {
        if (operands[1] == spv::DecorationBufferBlock) {
            operands[1] = spv::DecorationBlock;
        } else if (operands[1] == spv::DecorationBinding) {
            // A uniform block was binding 0.
            operands[2] = interface_.operands.at(operands[2] - (uniform_block_.empty() ? 0 : 1));
            const bool is_output = operands[2] == 0;
            if (!interface_.is_autoscheduled) {
                emit(decorations_, spv::OpDecorate,
                     {operands[0],
                      is_output ? spv::DecorationNonReadable : spv::DecorationNonWritable});
            }
        }
        emit(decorations_, spv::OpDecorate, operands);
    }

    void rewrite_capability(uint32_t capability) {
        emit(capabilities_, spv::OpCapability, {capability});
        if (capability == spv::CapabilityInt8) {
            emit(capabilities_, spv::OpCapability, {spv::CapabilityStorageBuffer8BitAccess});
        } else if (capability == spv::CapabilityInt16) {
            emit(capabilities_, spv::OpCapability, {spv::CapabilityStorageBuffer16BitAccess});
        }
    }

    void rewrite_declaration(Instruction instruction) {
        auto &[op, operands] = instruction;
        switch (op) {
        case spv::OpSource:
        case spv::OpString:
        case spv::OpName:
        case spv::OpMemberName: return;
        case spv::OpCapability: return rewrite_capability(operands[0]);
        case spv::OpEntryPoint: return emit(preamble_, op, renamed_to_main(operands));
        case spv::OpExtension:
        case spv::OpExtInstImport:
        case spv::OpMemoryModel:
        case spv::OpExecutionMode: return emit(preamble_, op, operands);
        default: break;
        }
        if (uniform_block_.count(operands[0]) != 0) {
            return;
        }
        if (op == spv::OpTypeInt && operands[2] != 0) {
            signed_types_.insert(operands[0]);
        }
        switch (op) {
        case spv::OpDecorate: return rewrite_decoration(operands);
        case spv::OpMemberDecorate: return emit(decorations_, op, operands);
        case spv::OpTypeBool:
        case spv::OpTypeInt:
        case spv::OpTypeFloat:
        case spv::OpTypeVector:
            types_[{op, Words(operands.begin() + 1, operands.end())}] = operands[0];
            break;
        case spv::OpConstant: constants_[operands[1]] = operands[2]; break;
        case spv::OpTypePointer: use_storage_buffer(operands[1]); break;
        case spv::OpVariable: use_storage_buffer(operands[2]); break;
        default: break;
        }
        emit(declarations_, op, operands);
    }

    static void use_storage_buffer(uint32_t &storage_class) {
        if (storage_class == spv::StorageClassUniform) {
            storage_class = spv::StorageClassStorageBuffer;
        }
    }

    Id compute(spv::Op op, Id result_type, Words operands) {
        const Id result = new_id();
        operands.insert(operands.begin(), {result_type, result});
        emit(code_, op, operands);
        return result;
    }

    // Halide loads each scalar once, in order, at the top of the function.
    void load_scalar(Id result_type, Id result, const ScalarSource &source) {
        if (source.specialised) {
            emit(declarations_, spv::OpSpecConstant, {result_type, result, 1});
            emit(decorations_, spv::OpDecorate, {result, spv::DecorationSpecId, source.word});
            return;
        }
        const Id member = constant(uint_type(), pushed_words_++, false);
        const Id pointer_type =
            type(spv::OpTypePointer, {spv::StorageClassPushConstant, uint_type()});
        const Id pointer = compute(spv::OpAccessChain, pointer_type, {push_constants_, member});
        emit(code_, spv::OpLoad, {result_type, result, pointer});
    }

    void declare_push_constants() {
        const Id block = type(spv::OpTypeStruct, Words(pushed_words_, uint_type()));
        emit(decorations_, spv::OpDecorate, {block, spv::DecorationBlock});
        for (uint32_t i = 0; i < pushed_words_; i++) {
            emit(decorations_, spv::OpMemberDecorate, {block, i, spv::DecorationOffset, 4 * i});
        }
        const Id pointer = type(spv::OpTypePointer, {spv::StorageClassPushConstant, block});
        emit(declarations_, spv::OpVariable,
             {pointer, push_constants_, spv::StorageClassPushConstant});
    }

    Id constant(Id of_type, uint64_t bits, bool is_wide) {
        Words operands = {of_type, new_id(), static_cast<uint32_t>(bits)};
        if (is_wide) {
            operands.push_back(static_cast<uint32_t>(bits >> 32));
        }
        emit(declarations_, spv::OpConstant, operands);
        return operands[1];
    }

    Id exactly(spv::Op op, Id real, const Words &operands) {
        const Id result = compute(op, real, operands);
        emit(decorations_, spv::OpDecorate, {result, spv::DecorationNoContraction});
        return result;
    }

    // a * b + c from an exact product (Dekker) and an exact sum (Knuth). It differs from a fused
    // one only by a second rounding in rare near-ties.
    Id fma_by_splitting(Id real, bool is_wide, Id a, Id b, Id c) {
        const auto add = [&](Id x, Id y) { return exactly(spv::OpFAdd, real, {x, y}); };
        const auto subtract = [&](Id x, Id y) { return exactly(spv::OpFSub, real, {x, y}); };
        const auto multiply = [&](Id x, Id y) { return exactly(spv::OpFMul, real, {x, y}); };
        const Id word = type(spv::OpTypeInt, {is_wide ? 64U : 32U, 0});
        const uint64_t unit = is_wide ? 1U << 27 : 1U << 12;
        const auto high_half = [&](Id x) {
            const Id bits = compute(spv::OpBitcast, word, {x});
            const Id carried =
                compute(spv::OpIAdd, word, {bits, constant(word, unit / 2, is_wide)});
            const Id cut =
                compute(spv::OpBitwiseAnd, word, {carried, constant(word, -unit, is_wide)});
            return compute(spv::OpBitcast, real, {cut});
        };
        const Id a_high = high_half(a);
        const Id b_high = high_half(b);
        const Id a_low = subtract(a, a_high);
        const Id b_low = subtract(b, b_high);
        const Id product = multiply(a, b);
        Id lost = subtract(multiply(a_high, b_high), product);
        lost = add(lost, multiply(a_high, b_low));
        lost = add(lost, multiply(a_low, b_high));
        lost = add(lost, multiply(a_low, b_low));
        const Id sum = add(product, c);
        const Id c_part = subtract(sum, product);
        const Id lost_of_product = subtract(product, subtract(sum, c_part));
        lost = add(add(lost_of_product, subtract(c, c_part)), lost);
        // What an infinite sum lost is NaN, and adding a zero could change the sign of a zero.
        const Id size = compute(spv::OpExtInst, real, {glsl_, GLSLstd450FAbs, lost});
        const Id matters = compute(spv::OpFOrdGreaterThan, type(spv::OpTypeBool, {}),
                                   {size, constant(real, 0, is_wide)});
        return compute(spv::OpSelect, real, {matters, add(sum, lost), sum});
    }

    // Vulkan lets Fma round the product, which pow cannot bear. This function uses it only where
    // the probe found it fused.
    void define_fma(Id real, Id function) {
        const bool is_wide = real != float_type();
        const Id boolean = type(spv::OpTypeBool, {});
        const Id is_fused = new_id();
        const size_t flag = is_wide ? offsetof(device::Constants, fused_f64)
                                    : offsetof(device::Constants, fused_f32);
        emit(declarations_, spv::OpSpecConstantFalse, {boolean, is_fused});
        emit(decorations_, spv::OpDecorate,
             {is_fused, spv::DecorationSpecId, static_cast<uint32_t>(flag / sizeof(int32_t))});
        emit(code_, spv::OpFunction,
             {real, function, spv::FunctionControlInlineMask,
              type(spv::OpTypeFunction, Words(4, real))});
        const Id a = compute(spv::OpFunctionParameter, real, {});
        const Id b = compute(spv::OpFunctionParameter, real, {});
        const Id c = compute(spv::OpFunctionParameter, real, {});
        emit(code_, spv::OpLabel, {new_id()});
        const Id fused = exactly(spv::OpExtInst, real, {glsl_, GLSLstd450Fma, a, b, c});
        const Id split = fma_by_splitting(real, is_wide, a, b, c);
        emit(code_, spv::OpReturnValue, {compute(spv::OpSelect, real, {is_fused, fused, split})});
        emit(code_, spv::OpFunctionEnd, {});
    }

    void rewrite_glsl_call(Words operands) {
        const Id result_type = operands[0];
        const Id result = operands[1];
        const Id glsl = operands[2];
        const Id argument = operands[4];
        switch (operands[3]) {
        case GLSLstd450FMix:
            if (fma_functions_.count(result_type) == 0) {
                fma_functions_[result_type] = new_id();
                glsl_ = glsl;
            }
            return emit(code_, spv::OpFunctionCall,
                        {result_type, result, fma_functions_[result_type], argument, operands[5],
                         operands[6]});
        case GLSLstd450Atan2: {
            if (product_type_ == 0) {
                product_type_ = new_id();
                emit(declarations_, spv::OpTypeStruct, {product_type_, uint_type(), uint_type()});
            }
            const Id product = compute(spv::OpUMulExtended, product_type_, {argument, operands[5]});
            return emit(code_, spv::OpCompositeExtract, {result_type, result, product, 1});
        }
        case GLSLstd450Sinh: {
            const Id pair = compute(spv::OpExtInst, type(spv::OpTypeVector, {float_type(), 2}),
                                    {glsl, GLSLstd450UnpackHalf2x16, argument});
            const Id value = compute(spv::OpCompositeExtract, float_type(), {pair, 0});
            return emit(code_, spv::OpBitcast, {result_type, result, value});
        }
        case GLSLstd450Cosh: {
            const Id low = compute(spv::OpBitcast, float_type(), {argument});
            const Id high = constant(float_type(), 0, false);
            const Id pair = compute(spv::OpCompositeConstruct,
                                    type(spv::OpTypeVector, {float_type(), 2}), {low, high});
            return emit(code_, spv::OpExtInst,
                        {result_type, result, glsl, GLSLstd450PackHalf2x16, pair});
        }
        default: return emit(code_, spv::OpExtInst, operands);
        }
    }

    void rewrite_code(Instruction instruction) {
        auto &[op, operands] = instruction;
        switch (op) {
        case spv::OpInBoundsAccessChain:
            if (uniform_block_.count(operands[2]) != 0) {
                scalar_pointers_[operands[1]] = interface_.scalars.at(constants_.at(operands[3]));
                return;
            }
            break;
        case spv::OpLoad:
            if (const auto scalar = scalar_pointers_.find(operands[2]);
                scalar != scalar_pointers_.end()) {
                return load_scalar(operands[0], operands[1], scalar->second);
            }
            break;
        case spv::OpFAdd:
        case spv::OpFSub:
        case spv::OpFMul:
        case spv::OpFDiv:
            emit(decorations_, spv::OpDecorate, {operands[1], spv::DecorationNoContraction});
            break;
        case spv::OpShiftRightLogical:  // Halide uses it for signed integers too.
            op = signed_types_.count(operands[0]) != 0 ? spv::OpShiftRightArithmetic : op;
            break;
        case spv::OpFOrdNotEqual:
            op = spv::OpFUnordNotEqual;
            break;  // A NaN differs from everything.
        case spv::OpExtInst: return rewrite_glsl_call(operands);
        // A row's serial loops run for a few turns, which specialisation makes constant.
        case spv::OpLoopMerge:
            operands[2] =
                interface_.is_autoscheduled ? spv::LoopControlMaskNone : spv::LoopControlUnrollMask;
            break;
        // The control barrier before it already orders workgroup memory, which is all that threads
        // share.
        case spv::OpMemoryBarrier: return;
        default: break;
        }
        emit(code_, op, operands);
    }

    const ShaderInterface &interface_;
    Words header_;
    Words capabilities_, preamble_, decorations_, declarations_, code_;
    bool in_function_ = false;
    std::set<Id> uniform_block_;  // Its struct type, pointer type and variable.
    std::map<std::pair<spv::Op, Words>, Id> types_;
    std::set<Id> signed_types_;
    std::map<Id, uint32_t> constants_;
    std::map<Id, ScalarSource> scalar_pointers_;
    Id push_constants_ = new_id();
    Id product_type_ = 0;
    Id glsl_ = 0;
    std::map<Id, Id> fma_functions_;  // By their float type.
    uint32_t pushed_words_ = 0;
};

}  // namespace

std::vector<uint32_t> rewrite_spirv(const std::vector<uint32_t> &module,
                                    const ShaderInterface &interface) {
    if (module.size() <= kHeaderWords || module[0] != spv::MagicNumber) {
        throw std::runtime_error("Halide's device code is not the SPIR-V module that was expected");
    }
    return Rewriter(module, interface).finish();
}

}  // namespace sylvite::shaders
