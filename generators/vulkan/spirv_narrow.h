// Holds a shader's 8- and 16-bit integers in 32-bit words, extended by their sign or by zeros, so
// that it needs neither shaderInt8 nor shaderInt16.
#pragma once

#include <stdexcept>

#include "generators/vulkan/spirv_words.h"

namespace sylvite::shaders::spirv {

class NarrowWidener {
public:
    explicit NarrowWidener(Module &module) : module_(module), u32_(module.u32()) {}

    void run() {
        erase_from(module_.capabilities, [](const Instruction &line) {
            return line.operands[0] == spv::CapabilityInt8 ||
                   line.operands[0] == spv::CapabilityInt16;
        });
        for (Instruction &declaration : std::exchange(module_.declarations, {})) {
            rewrite_declaration(declaration);
        }
        module_.rewrite_code([&](Instruction &instruction) { rewrite(instruction); });
    }

private:
    struct Narrow {
        uint32_t width;
        bool is_signed;
    };

    [[nodiscard]] const Narrow *narrow(Id type) const {
        const auto found = narrow_.find(type);
        return found != narrow_.end() ? &found->second : nullptr;
    }

    void widen(Id &type) const { type = narrow(type) != nullptr ? u32_ : type; }

    void rewrite_declaration(Instruction &declaration) {
        auto &[op, operands, when] = declaration;
        // The narrow types that have a condition are those of buffers' elements, which stay.
        if (op == spv::OpTypeInt && operands[1] < 32 && when.traits == 0) {
            narrow_[operands[0]] = {operands[1], operands[2] != 0};
            return;
        }
        if (op == spv::OpTypeVector && narrow(operands[1]) != nullptr) {
            throw std::runtime_error("a shader cannot hold vectors of 8- or 16-bit integers");
        }
        if (op == spv::OpTypeArray || op == spv::OpTypePointer) {
            widen(operands.at(op == spv::OpTypeArray ? 1 : 2));
        } else if (const Narrow *type = narrow(declaration.type())) {
            operands[0] = u32_;
            if (op == spv::OpConstant) {
                const uint32_t sign = type->is_signed ? 1U << (type->width - 1) : 0;
                operands[2] = ((operands[2] & ((1U << type->width) - 1)) ^ sign) - sign;
            }
        }
        module_.declarations.push_back(declaration);
    }

    void extend(Id result, Id value, const Narrow &type) {
        if (type.is_signed) {
            return module_.emit(spv::OpBitFieldSExtract, {u32_, result, value, module_.constant(0),
                                                          module_.constant(type.width)});
        }
        module_.emit(spv::OpBitwiseAnd,
                     {u32_, result, value, module_.constant((1U << type.width) - 1)});
    }

    static bool stays_extended(spv::Op op) {
        switch (op) {
        case spv::OpLoad:
        case spv::OpPhi:
        case spv::OpSelect:
        case spv::OpBitwiseAnd:
        case spv::OpBitwiseOr:
        case spv::OpBitwiseXor:
        case spv::OpShiftRightLogical:
        case spv::OpShiftRightArithmetic: return true;
        default: return false;
        }
    }

    [[nodiscard]] bool has_64_bits(Id type) const {
        return module_.original(type).operands.at(1) == 64;
    }

    // It is the instruction, not the type, that says how to extend.
    void rewrite_conversion(Instruction &instruction) {
        auto &[op, operands, when] = instruction;
        const Id from = module_.original(operands[2]).type();
        if (narrow(from) == nullptr && narrow(instruction.type()) == nullptr) {
            return;
        }
        const bool is_signed = op == spv::OpSConvert;
        if (const Narrow *type = narrow(from); type != nullptr && type->is_signed != is_signed) {
            const Id source = std::exchange(operands[2], module_.new_id());
            extend(operands[2], source, {type->width, is_signed});
        }
        if (!has_64_bits(from) && !has_64_bits(instruction.type())) {
            op = spv::OpIAdd;  // Which, unlike a copy or a cast, takes any signedness.
            operands.push_back(module_.constant(0));
        }
    }

    void rewrite(Instruction &instruction) {
        auto &[op, operands, when] = instruction;
        const Narrow *type = narrow(instruction.type());
        if (when.traits == 0 && (op == spv::OpUConvert || op == spv::OpSConvert)) {
            rewrite_conversion(instruction);
        }
        if (type == nullptr) {
            return module_.emit(op, operands);
        }
        operands[0] = u32_;
        if (stays_extended(op)) {
            return module_.emit(op, operands);
        }
        const Id result = operands[1];
        Id value = operands[2];
        if (op != spv::OpBitcast) {
            value = operands[1] = module_.new_id();
            module_.emit(op, operands);
        }
        extend(result, value, *type);
    }

    Module &module_;
    Id u32_;
    std::map<Id, Narrow> narrow_;  // By the type's id.
};

}  // namespace sylvite::shaders::spirv
