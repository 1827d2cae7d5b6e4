// Look-ups in small tables, which stay in registers where the target can permute.
#pragma once

#include <optional>

#include "generators/math/primitives.h"

namespace sylvite::algorithms {

// The start of a body: the table %b, of `type`, as the registers %t0, %t1... of type `each`.
inline std::string table_registers(Halide::Type type, int registers, Halide::Type each) {
    const std::string all = llvm_type(each.with_lanes(each.lanes() * registers));
    std::string text =
        joined("%table = bitcast ", llvm_type(type.with_lanes(type.lanes() * registers)), " %b to ",
               all, "\n");
    for (int i = 0; i < registers; ++i) {
        text += joined("%t", i, " = call ", llvm_type(each), " @llvm.vector.extract(", all,
                       " %table, i64 ", i * each.lanes(), ")\n");
    }
    return text;
}

// tbl takes an index for each byte.
inline Primitive neon_permute(Halide::Type type, int entries) {
    const int registers = std::max(entries / type.lanes(), 1);
    const std::string index = llvm_type(type.with_code(halide_type_uint));
    const auto in_each_lane = [&](uint64_t bytes) {
        return joined(" splat (i", type.bits(), " ", bytes & (~uint64_t{0} >> (64 - type.bits())),
                      ")\n");
    };
    std::string body = table_registers(type, registers, Halide::UInt(8, 16));
    body +=
        joined("%entry = and ", index, " %a,", in_each_lane(entries - 1),  //
               "%first = mul ", index, " %entry,", in_each_lane(0x0101010101010101 * type.bytes()),
               "%each = add ", index, " %first,", in_each_lane(0x0706050403020100),
               "%bytes = bitcast ", index, " %each to <16 x i8>\n",
               "%found = call <16 x i8> @llvm.aarch64.neon.tbl", registers, ".v16i8(");
    for (int i = 0; i < registers; ++i) {
        body += joined("<16 x i8> %t", i, ", ");
    }
    body += joined("<16 x i8> %bytes)\n%r = bitcast <16 x i8> %found to ", llvm_type(type),
                   "\nret ", llvm_type(type), " %r");
    return {type.lanes(), body, registers * type.lanes()};
}

// `name` is of an intrinsic on elements of `kind`.
inline Primitive x86_permute(Halide::Type type, int entries, const std::string &name,
                             halide_type_code_t kind = halide_type_uint) {
    const int registers = std::max(entries / type.lanes(), 1);
    const std::string each = llvm_type(type.with_code(kind));
    const std::string index = llvm_type(type.with_code(halide_type_uint));
    // pshufb alone looks at the top bit of an index.
    const int mask = name.find("pshuf") != std::string::npos ? 15 : -1;
    return {type.lanes(),
            joined(table_registers(type, registers, type.with_code(kind)), "%entry = and ", index,
                   " %a, splat (i", type.bits(), " ", mask, ")\n%found = call ", each,
                   " @llvm.x86.", name, "(", each, " %t0, ", index, " %entry",
                   registers == 2 ? ", " + each + " %t1" : "", ")\n%r = bitcast ", each,
                   " %found to ", llvm_type(type), "\nret ", llvm_type(type), " %r"),
            registers * type.lanes()};
}

// The instruction for a table of this size, if the target has one.
inline std::optional<Primitive> permute_instruction(const Halide::Target &target,
                                                    Halide::Type element, int entries) {
    using Halide::Target;
    const int bytes = entries * element.bytes();
    if (!has_llvm_stage(target)) {
        return std::nullopt;
    }
    if (target.arch == Target::ARM && bytes <= 64) {
        return neon_permute(element.with_lanes(16 / element.bytes()), entries);
    }
    if (target.has_feature(Target::AVX512_Skylake) && bytes <= 128) {
        const Halide::Type type = element.with_lanes(64 / element.bytes());
        const std::map<int, std::string> one = {{1, "qi"}, {2, "hi"}, {4, "si"}, {8, "di"}};
        const std::map<int, std::string> two = {{1, "qi"}, {2, "hi"}, {4, "d"}, {8, "q"}};
        if (element.bytes() == 1 && bytes <= 16) {
            return x86_permute(type, entries, "avx512.pshuf.b.512");
        }
        if (element.bytes() > 1 || target.has_feature(Target::AVX512_Cannonlake)) {
            return x86_permute(type, entries,
                               bytes <= 64
                                   ? "avx512.permvar." + one.at(element.bytes()) + ".512"
                                   : "avx512.vpermi2var." + two.at(element.bytes()) + ".512");
        }
    } else if (target.has_feature(Target::AVX2) && bytes <= 32) {
        const Halide::Type type = element.with_lanes(32 / element.bytes());
        if (element.bytes() == 4) {
            return x86_permute(type, entries, bytes <= 16 ? "avx.vpermilvar.ps.256" : "avx2.permps",
                               halide_type_float);
        }
        if (element.bytes() == 1 && bytes <= 16) {
            return x86_permute(type, entries, "avx2.pshuf.b");
        }
    }
    return std::nullopt;
}

// row(index % entries), where `entries` is a power of two. `row` reads an input buffer at a stride
// of 1, from a start that is the same in every lane. All its entries are read.
inline Halide::Expr permute(const Halide::Target &target,
                            const std::function<Halide::Expr(Halide::Expr)> &row, int entries,
                            const Halide::Expr &index) {
    const Halide::Type type = row(0).type();
    if (std::optional<Primitive> instruction = permute_instruction(target, type, entries)) {
        instruction->row_entries = entries;
        return primitive(type, {Halide::cast(Halide::UInt(type.bits()), index), row(0)},
                         {*instruction});
    }
    return row(Halide::cast<int32_t>(index) & (entries - 1));
}

inline Halide::Expr chosen_by_bits(std::vector<Halide::Expr> table, const Halide::Expr &index) {
    for (int bit = 1; table.size() > 1; bit *= 2) {
        for (size_t i = 0; i < table.size() / 2; ++i) {
            table[i] = select((index & bit) != 0, table[(2 * i) + 1], table[2 * i]);
        }
        table.resize(table.size() / 2);
    }
    return table[0];
}

// table[index % table.size()] as an f32 or f64, where the size is a power of two. Without an
// instruction, a table too large for selects is loaded from memory. An
// index that is an int32 must already lie within the table.
inline Halide::Expr look_up(const Halide::Target &target, const std::vector<double> &table,
                            Halide::Type type, const Halide::Expr &index) {
    const int size = static_cast<int>(table.size());
    const std::optional<Primitive> instruction = permute_instruction(target, type, size);
    if (instruction || size <= 4 || target.has_gpu_feature()) {
        std::vector<Halide::Expr> entries(size);
        std::transform(table.begin(), table.end(), entries.begin(),
                       [&](double entry) { return Halide::Internal::make_const(type, entry); });
        if (!instruction) {
            return chosen_by_bits(entries, index);
        }
        entries.insert(entries.begin(), Halide::cast(Halide::UInt(type.bits()), index));
        return primitive(type, entries, {*instruction});
    }
    Halide::Buffer<> entries(type, size);
    if (type.bits() == 32) {
        std::copy(table.begin(), table.end(), entries.as<float>().data());
    } else {
        std::copy(table.begin(), table.end(), entries.as<double>().data());
    }
    return entries(index.type().is_int() ? Halide::unsafe_promise_clamped(index, 0, size - 1)
                                         : Halide::cast<int32_t>(index & (size - 1)));
}

}  // namespace sylvite::algorithms
