// Makes a shader's float arithmetic IEEE 754's, as far as a driver allows.
#pragma once

#include <array>

#include "generators/vulkan/soft_float.h"

namespace sylvite::shaders::spirv {

// a * b + c in f64, from an exact product (Dekker) and an exact sum (Knuth). It differs from a
// fused one only by a second rounding in rare near-ties.
inline Id fma_by_splitting(Module &module, Id real, Id a, Id b, Id c) {
    const auto operation = [&](spv::Op op) {
        return [&, op](Id x, Id y) { return module.exactly(module.compute(op, real, {x, y})); };
    };
    const auto add = operation(spv::OpFAdd);
    const auto subtract = operation(spv::OpFSub);
    const auto multiply = operation(spv::OpFMul);
    const Id word = module.type(spv::OpTypeInt, {64, 0});
    const auto high_half = [&](Id x) {
        constexpr uint32_t kUnit = 1U << 27;
        const Id bits = module.compute(spv::OpBitcast, word, {x});
        const Id carried =
            module.compute(spv::OpIAdd, word, {bits, module.constant(word, {kUnit / 2, 0})});
        const Id cut = module.compute(spv::OpBitwiseAnd, word,
                                      {carried, module.constant(word, {-kUnit, UINT32_MAX})});
        return module.compute(spv::OpBitcast, real, {cut});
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
    const Id size = module.compute(spv::OpExtInst, real, {module.glsl(), GLSLstd450FAbs, lost});
    const Id matters = module.compute(spv::OpFOrdGreaterThan, module.boolean(),
                                      {size, module.constant(real, {0, 0})});
    return module.compute(spv::OpSelect, real, {matters, add(sum, lost), sum});
}

class FloatRewriter {
public:
    explicit FloatRewriter(Module &module) : module_(module) {}

    void run() {
        for (const Instruction &declaration : module_.declarations) {
            if (declaration.op == spv::OpTypeFloat) {
                (declaration.operands[1] == 64 ? f64_ : f32_) = declaration.result();
            }
        }
        ask_for_controls();
        module_.rewrite_code([&](Instruction &instruction) { rewrite(instruction); });
        for (const auto &[what, function] : functions_) {
            define(what.first, what.second, function);
        }
    }

private:
    enum class Helper : uint8_t { kFma, kDivide, kRoot };

    void ask_for_controls() {
        using namespace device;
        struct Control {
            spv::Capability capability;
            spv::ExecutionMode mode;
            uint32_t f32, f64;
        };
        const Id entry = module_.code.at(0).result();
        uint32_t asked = 0;
        for (const auto &[capability, mode, f32, f64] : std::array<Control, 3>{
                 {{spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve,
                   kKeepsSubnormalsF32, kKeepsSubnormalsF64},
                  {spv::CapabilitySignedZeroInfNanPreserve,
                   spv::ExecutionModeSignedZeroInfNanPreserve, kKeepsSpecialsF32,
                   kKeepsSpecialsF64},
                  {spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE,
                   kRoundsToNearestF32, kRoundsToNearestF64}}}) {
            uint32_t traits = 0;
            for (const auto &[type, width, trait] :
                 {std::tuple{f32_, 32U, f32}, {f64_, 64U, f64}}) {
                if (type != 0) {
                    module_.preamble.push_back(
                        {spv::OpExecutionMode, {entry, mode, width}, with(trait)});
                    traits |= trait;
                }
            }
            module_.capabilities.push_back({spv::OpCapability, {capability}, with(traits)});
            asked |= traits;
        }
        module_.extensions.push_back(
            {spv::OpExtension, literal_string("SPV_KHR_float_controls"), with(asked)});
    }

    // The instruction's operands from `first` on become the arguments.
    void call(Helper helper, const Instruction &instruction, int first) {
        Id &function = functions_[{helper, instruction.type()}];
        function = function != 0 ? function : module_.new_id();
        Words operands = {instruction.type(), instruction.result(), function};
        operands.insert(operands.end(), instruction.operands.begin() + first,
                        instruction.operands.end());
        module_.emit(spv::OpFunctionCall, operands);
    }

    void define(Helper helper, Id real, Id function) {
        const auto on_bits = [&](const Words &parameters) {
            const auto bits = [&](int i) { return bits_of({module_, parameters[i]}); };
            switch (helper) {
            case Helper::kDivide: return from_bits(soft_float::divide(bits(0), bits(1))).id;
            case Helper::kRoot: return from_bits(soft_float::square_root(bits(0))).id;
            default: return from_bits(soft_float::fused_multiply_add(bits(0), bits(1), bits(2))).id;
            }
        };
        if (helper != Helper::kFma) {
            return module_.define(function, Words(helper == Helper::kRoot ? 2 : 3, real), {},
                                  on_bits);
        }
        const uint32_t fuses = real == f32_ ? device::kFusesF32 : device::kFusesF64;
        module_.define(function, Words(4, real), with(fuses), [&](const Words &in) {
            return module_.exactly(module_.compute(
                spv::OpExtInst, real, {module_.glsl(), GLSLstd450Fma, in[0], in[1], in[2]}));
        });
        module_.define(function, Words(4, real), without(fuses), [&](const Words &in) {
            return real == f32_ ? on_bits(in)
                                : fma_by_splitting(module_, real, in[0], in[1], in[2]);
        });
    }

    // The stand-ins of spirv.h, which give a word where the real function would give a float.
    // False if this is none of them.
    bool replace_stand_in(const Words &operands) {
        const auto give = [&](Id value) {
            module_.emit(spv::OpCopyObject, {operands[0], operands[1], value});
            return true;
        };
        const auto pair_type = [&] { return module_.type(spv::OpTypeVector, {module_.f32(), 2}); };
        const Word argument(module_, operands[4]);
        switch (operands[3]) {
        case GLSLstd450Atan2:
            return give(whole_product(argument, {module_, operands[5]}).high.id());
        case GLSLstd450Sinh: {
            const Id pair = module_.exactly(
                module_.compute(spv::OpExtInst, pair_type(),
                                {module_.glsl(), GLSLstd450UnpackHalf2x16, argument.id()}));
            const Id first = module_.compute(spv::OpCompositeExtract, module_.f32(), {pair, 0});
            return give(bits_of({module_, first}).id());
        }
        case GLSLstd450Cosh: {
            const Id pair =
                module_.compute(spv::OpCompositeConstruct, pair_type(),
                                {from_bits(argument).id, module_.constant(module_.f32(), {0})});
            return give(module_.exactly(module_.compute(
                spv::OpExtInst, module_.u32(), {module_.glsl(), GLSLstd450PackHalf2x16, pair})));
        }
        case GLSLstd450Tanh: {
            const Real one = {module_, module_.constant(module_.f32(), {0x3F800000})};
            return give(bits_of(one / from_bits(argument)).id());
        }
        default: return false;
        }
    }

    void rewrite(Instruction &instruction) {
        auto &[op, operands, when] = instruction;
        switch (op) {
        case spv::OpFDiv:
            if (instruction.type() == f32_) {
                return call(Helper::kDivide, instruction, 2);
            }
            [[fallthrough]];
        case spv::OpFAdd:
        case spv::OpFSub:
        case spv::OpFMul:
        // Mesa folds a pair of conversions away unless they are decorated too.
        case spv::OpFConvert:
        case spv::OpConvertFToS:
        case spv::OpConvertFToU:
        case spv::OpConvertSToF:
        case spv::OpConvertUToF: module_.exactly(instruction.result()); break;
        case spv::OpExtInst:
            if (operands[3] == GLSLstd450FMix) {
                return call(Helper::kFma, instruction, 4);
            }
            if (operands[3] == GLSLstd450Sqrt && instruction.type() == f32_) {
                return call(Helper::kRoot, instruction, 4);
            }
            if (instruction.type() == module_.u32() && replace_stand_in(operands)) {
                return;
            }
            break;
        default: break;
        }
        module_.emit(op, operands);
    }

    Module &module_;
    Id f32_ = 0, f64_ = 0;                           // If the shader has these types.
    std::map<std::pair<Helper, Id>, Id> functions_;  // With their float type.
};

}  // namespace sylvite::shaders::spirv
