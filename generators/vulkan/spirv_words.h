// Arithmetic on 32-bit words that reads as C++ and emits SPIR-V.
#pragma once

#include "generators/vulkan/spirv_module.h"

namespace sylvite::shaders::spirv {

// A value of a module, or a literal. Of an operation's operands, at least one must be a value.
class Word {
public:
    Word(uint32_t literal) : id_or_literal_(literal) {}
    Word(Module &owner, Id id) : module(&owner), id_or_literal_(id) {}

    [[nodiscard]] Id id() const { return id_or_literal_; }
    [[nodiscard]] Id id_in(Module &owner) const {
        return module != nullptr ? id_or_literal_ : owner.constant(id_or_literal_);
    }

    Module *module = nullptr;

private:
    uint32_t id_or_literal_;
};

struct Flag {
    Module &module;
    Id id;
};

// An f32, with the driver's own arithmetic.
struct Real {
    Module &module;
    Id id;
};

inline Module &module_of(Word a, Word b) { return a.module != nullptr ? *a.module : *b.module; }

inline Word combined(spv::Op op, Word a, Word b) {
    Module &module = module_of(a, b);
    return {module, module.compute(op, module.u32(), {a.id_in(module), b.id_in(module)})};
}

inline Flag compared(spv::Op op, Word a, Word b) {
    Module &module = module_of(a, b);
    return {module, module.compute(op, module.boolean(), {a.id_in(module), b.id_in(module)})};
}

inline Word by_glsl(GLSLstd450 function, Word a, Word b) {
    Module &module = module_of(a, b);
    return {module, module.compute(spv::OpExtInst, module.u32(),
                                   {module.glsl(), function, a.id_in(module), b.id_in(module)})};
}

inline Word operator+(Word a, Word b) { return combined(spv::OpIAdd, a, b); }
inline Word operator-(Word a, Word b) { return combined(spv::OpISub, a, b); }
inline Word operator*(Word a, Word b) { return combined(spv::OpIMul, a, b); }
inline Word operator/(Word a, Word b) { return combined(spv::OpUDiv, a, b); }
inline Word operator&(Word a, Word b) { return combined(spv::OpBitwiseAnd, a, b); }
inline Word operator|(Word a, Word b) { return combined(spv::OpBitwiseOr, a, b); }
inline Word operator^(Word a, Word b) { return combined(spv::OpBitwiseXor, a, b); }
// By less than 32.
inline Word operator<<(Word a, Word b) { return combined(spv::OpShiftLeftLogical, a, b); }
inline Word operator>>(Word a, Word b) { return combined(spv::OpShiftRightLogical, a, b); }

inline Flag operator==(Word a, Word b) { return compared(spv::OpIEqual, a, b); }
inline Flag operator<(Word a, Word b) { return compared(spv::OpULessThan, a, b); }
inline Flag is_negative(Word a) { return compared(spv::OpSLessThan, a, 0); }

inline Word least(Word a, Word b) { return by_glsl(GLSLstd450UMin, a, b); }
inline Word signed_most(Word a, Word b) { return by_glsl(GLSLstd450SMax, a, b); }

inline Word choose(Flag flag, Word yes, Word no) {
    Module &module = flag.module;
    return {module, module.compute(spv::OpSelect, module.u32(),
                                   {flag.id, yes.id_in(module), no.id_in(module)})};
}

// The place of the highest bit that is set, or -1.
inline Word top_bit(Word a) {
    Module &module = *a.module;
    return {module, module.compute(spv::OpExtInst, module.u32(),
                                   {module.glsl(), GLSLstd450FindUMsb, a.id()})};
}

struct Wide {
    Word high, low;
};

inline Wide whole_product(Word a, Word b) {
    Module &module = module_of(a, b);
    const Id u32 = module.u32();
    const Id both = module.compute(spv::OpUMulExtended, module.type(spv::OpTypeStruct, {u32, u32}),
                                   {a.id_in(module), b.id_in(module)});
    return {{module, module.compute(spv::OpCompositeExtract, u32, {both, 1})},
            {module, module.compute(spv::OpCompositeExtract, u32, {both, 0})}};
}

inline Real to_real(spv::Op op, Word a) {
    return {*a.module, a.module->compute(op, a.module->f32(), {a.id()})};
}
inline Word to_word(spv::Op op, Real a) {
    return {a.module, a.module.compute(op, a.module.u32(), {a.id})};
}
inline Real from_bits(Word a) { return to_real(spv::OpBitcast, a); }
inline Word bits_of(Real a) { return to_word(spv::OpBitcast, a); }
inline Real from_signed(Word a) { return to_real(spv::OpConvertSToF, a); }
inline Word truncated(Real a) { return to_word(spv::OpConvertFToS, a); }

inline Real combined(spv::Op op, Real a, Id b) {
    return {a.module, a.module.exactly(a.module.compute(op, a.module.f32(), {a.id, b}))};
}
inline Real operator+(Real a, Real b) { return combined(spv::OpFAdd, a, b.id); }
inline Real operator*(Real a, Real b) { return combined(spv::OpFMul, a, b.id); }
inline Real operator/(Real a, Real b) { return combined(spv::OpFDiv, a, b.id); }

// a * 2^exponent.
inline Real scaled(Real a, uint32_t exponent) {
    return combined(spv::OpFMul, a, a.module.constant(a.module.f32(), {(127 + exponent) << 23}));
}

inline Real rough_root(Real a) {
    return {a.module, a.module.compute(spv::OpExtInst, a.module.f32(),
                                       {a.module.glsl(), GLSLstd450Sqrt, a.id})};
}

}  // namespace sylvite::shaders::spirv
