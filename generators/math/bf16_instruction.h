// To and from bf16 in one instruction of AVX-512. Their twins are in float_formats.h.
#pragma once

#include "generators/math/primitives.h"

namespace sylvite::algorithms {

inline bool has_bf16_instruction(const Halide::Target &target) {
    return has_llvm_stage(target) && target.has_feature(Halide::Target::AVX512_Zen4);
}

// The instruction takes subnormals as zeros, so a vector that has one is rounded on its bits.
inline Primitive bf16_primitive(int lanes, bool keeps_subnormals) {
    const auto vector = [&](const char *element) {
        return joined("<", lanes, " x ", element, ">");
    };
    const std::string words = vector("i32");
    std::string body = "%low = call <16 x float> @llvm.vector.extract.v16f32(" + vector("float") +
                       " %a, i64 0)\n%high = call <16 x float> @llvm.vector.extract.v16f32(" +
                       vector("float") + joined(" %a, i64 ", lanes - 16, ")\n");
    body += lanes == 32 ? "%rounded = call <32 x bfloat> @llvm.x86.avx512bf16.cvtne2ps2bf16.512("
                          "<16 x float> %high, <16 x float> %low)\n"
                        : "%rounded = call <16 x bfloat> @llvm.x86.avx512bf16.cvtneps2bf16.512("
                          "<16 x float> %low)\n";
    body += joined("%r = bitcast ", vector("bfloat"), " %rounded to ", vector("i16"), "\n");
    const std::string done = "ret " + vector("i16") + " %r\n";
    if (!keeps_subnormals) {
        return {lanes, body + done};
    }
    body += joined(
        "%in_low = call <16 x i1> @llvm.x86.avx512.fpclass.ps.512(<16 x float> %low, i32 32)\n",
        "%in_high = call <16 x i1> @llvm.x86.avx512.fpclass.ps.512(<16 x float> %high, i32 32)\n",
        "%in_either = or <16 x i1> %in_low, %in_high\n",
        "%mask = bitcast <16 x i1> %in_either to i16\n%any = icmp ne i16 %mask, 0\n",
        "%rare = call i1 @llvm.expect.i1(i1 %any, i1 false)\n",
        "br i1 %rare, label %subnormal, label %usual\nusual:\n", done, "subnormal:\n",
        "call void @llvm.sideeffect()\n",                                // Keeps it a branch.
        "%bits = bitcast ", vector("float"), " %a to ", words, "\n",     //
        "%exponent = and ", words, " %bits, splat (i32 u0x7F800000)\n",  //
        "%tiny = icmp eq ", words, " %exponent, zeroinitializer\n",      //
        "%top = lshr ", words, " %bits, splat (i32 16)\n",               //
        "%odd = and ", words, " %top, splat (i32 1)\n",                  //
        "%half = add ", words, " %odd, splat (i32 32767)\n",             //
        "%sum = add ", words, " %bits, %half\n",                         //
        "%shifted = lshr ", words, " %sum, splat (i32 16)\n",            //
        "%kept = trunc ", words, " %shifted to ", vector("i16"), "\n",   //
        "%all = select ", vector("i1"), " %tiny, ", vector("i16"), " %kept, ", vector("i16"),
        " %r\nret ", vector("i16"), " %all");
    return {lanes, body};
}

// The bits, as a uint16. It is fastest on vectors of 32.
inline Halide::Expr bf16_by_instruction(const Halide::Expr &value, bool keeps_subnormals = true) {
    return primitive(Halide::UInt(16), {value},
                     {bf16_primitive(16, keeps_subnormals), bf16_primitive(32, keeps_subnormals)});
}

inline bool has_word_permute(const Halide::Target &target) {
    return has_llvm_stage(target) && target.has_feature(Halide::Target::AVX512_Skylake);
}

// A masked vpermw puts each element in the top half of its lane, where Halide would extend and then
// shift. The empty assembly hides the constants, from which LLVM would make a slower permute.
inline Halide::Expr widened_by_permute(const Halide::Expr &bits) {
    std::string places;
    for (int half = 0; half < 32; ++half) {
        places += joined(half == 0 ? "" : ", ", "i16 ", half / 2);
    }
    const char *pure = " nounwind willreturn memory(none)\n";
    const std::string body = joined(
        R"(%places = call <32 x i16> asm "", "=v,0"(<32 x i16> <)", places, ">)", pure,
        R"(%odd = call i32 asm "", "=r,0"(i32 u0xAAAAAAAA))", pure,
        "%low = call <32 x i16> @llvm.vector.insert(<32 x i16> poison, <16 x i16> %a, i64 0)\n",
        "%both = call <32 x i16> @llvm.x86.avx512.permvar.hi.512(<32 x i16> %low, <32 x i16> "
        "%places)\n",
        "%is_top = bitcast i32 %odd to <32 x i1>\n",
        "%tops = select <32 x i1> %is_top, <32 x i16> %both, <32 x i16> zeroinitializer\n",
        "%r = bitcast <32 x i16> %tops to <16 x float>\nret <16 x float> %r");
    return primitive(Halide::Float(32), {bits}, {{16, body}});
}

}  // namespace sylvite::algorithms
