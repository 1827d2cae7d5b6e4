// Reads and writes operands whose type, and whose packing into words, the form chooses.
#pragma once

#include "generators/device/f64_words.h"
#include "generators/families/gpu/job.h"
#include "generators/vulkan/compile.h"

namespace sylvite::families::gpu {

inline Halide::Target target() { return shaders::vulkan_target(); }

// An element as it is stored. Bits of `low` that are above a narrow one mean nothing when loaded.
struct Words {
    Expr low, high = u32(0);
};

class Operands {
public:
    explicit Operands(const Job &job) : job_(job) {}

    static Expr is_given(int operand) {
        return (constant(&Constants::immediates) & (1 << operand)) == 0;
    }

    // `piece` is left out where a thread takes single elements.
    [[nodiscard]] Expr element(const Node *leaf, const Expr &address,
                               const Expr &piece = {}) const {
        const int operand = job_.operand_of(leaf);
        if (leaf->index >= kFirstLeftValue) {
            const Expr stride = argument(&Arguments::piece_stride, operand);
            return from_plane(job_.type_of(leaf),
                              address + (piece.defined() ? piece * stride : u32(0)) +
                                  (leaf->index - kFirstLeftValue),
                              operand);
        }
        const Words words = loaded_words(operand, address, piece);
        return by_type(operand, [&](Type type) { return decoded(leaf, type, words); });
    }

    // A result in the operand's type, as a low and a high word.
    [[nodiscard]] Exprs encoded(int operand, const Expr &value) const {
        return {by_type(operand, [&](Type type) { return encoded_as(type, value).low; }),
                by_type(operand, [&](Type type) { return encoded_as(type, value).high; })};
    }

    // `words` are what encoded() gave. A unit is written with its last piece, and `unit` carries
    // the earlier ones from turn to turn.
    void add_stores(Stores &stores, int operand, Expr address, const Expr &piece, Expr wanted,
                    const Exprs &words, Expr &unit) const {
        const Expr bits = without_neighbour(operand, words[0]);
        if (piece.defined() && narrowest(operand) < 4) {
            const Expr packing = form(device::packing_field(operand));
            unit = select(low_bits(piece, packing) == u32(0), bits,
                          unit | bits << shift_of(operand, piece));
            wanted = wanted && low_bits(piece + 1, packing) == u32(0);
        } else {
            unit = bits;
        }
        wanted = wanted && is_given(operand);
        address = unit_address(operand, address, piece);
        for (const int bytes : unit_sizes(operand, piece.defined())) {
            const Expr is_chosen = wanted && has_unit(operand, bytes, piece.defined());
            if (bytes == 8) {
                stores.push_back({operand, address * 2, words[0], is_chosen});
                stores.push_back({operand, address * 2 + 1, words[1], is_chosen});
            } else {
                stores.push_back(
                    {operand, address, cast(Halide::UInt(8 * bytes), unit), is_chosen});
            }
        }
    }

    // Of a single element.
    void add_stores(Stores &stores, int operand, const Expr &address, const Expr &wanted,
                    const Expr &value) const {
        Expr unit;
        add_stores(stores, operand, address, {}, wanted, encoded(operand, value), unit);
    }

    // A plane holds any value in a place as wide as a real.
    [[nodiscard]] Expr from_plane(Halide::Type type, const Expr &address,
                                  int operand = device::kPlanes) const {
        const int words = job_.real().bits() / 32;
        const auto part = [&](int n) {
            return load(operand, Halide::UInt(32),
                        select(is_given(operand), address * words + n, u32(0)));
        };
        return from_bits(type, type.bits() == 64 ? join_words(part(0), part(1)) : part(0));
    }

    void add_plane_stores(Stores &stores, const Expr &address, const Expr &value,
                          const Expr &wanted) const {
        const Expr bits = as_bits(Halide::UInt(job_.real().bits()), value);
        const int words = job_.real().bits() / 32;
        for (int n = 0; n < words; ++n) {
            stores.push_back({device::kPlanes, address * words + n, word(bits >> (32 * n)),
                              wanted && is_given(device::kPlanes)});
        }
    }

    [[nodiscard]] Expr flag() const {
        return job_.flag < 0
                   ? !always()
                   : is_given(job_.flag) && load(job_.flag, Halide::UInt(32), u32(0)) != u32(0);
    }
    [[nodiscard]] Store raised_flag(const Expr &wanted) const {
        return {job_.flag, u32(0), u32(1), wanted && is_given(job_.flag)};
    }

    // A word of the element's index, given its low one.
    static Expr index_word(int which, const Expr &low) {
        const Expr has_wrapped = low < operand_map(device::kIndex).offset;
        return which == 0 ? low
                          : argument(&Arguments::index_high) + select(has_wrapped, u32(1), u32(0));
    }

    [[nodiscard]] Expr rounded_to_lead(const Expr &value) const {
        return among(job_.lead_types, form(device::kLeadType), [&](Type type) {
            Words words = encoded_as(type, value);
            if (converts_by_instruction(type)) {  // NVIDIA's driver would drop the round trip.
                words.low = words.low * argument(&Arguments::one);
            }
            return decoded(recipe::Value(0).node(), type, words);
        });
    }

private:
    static Expr among(const std::set<Type> &types, const Expr &chosen,
                      const std::function<Expr(Type)> &value_for) {
        Expr value;
        for (const Type type : types) {
            const Expr own = value_for(type);
            value =
                value.defined() ? select(chosen == u32(static_cast<int>(type)), own, value) : own;
        }
        return value;
    }

    [[nodiscard]] Expr by_type(int operand, const std::function<Expr(Type)> &value_for) const {
        return among(job_.types[operand], form(device::type_field(operand)), value_for);
    }

    [[nodiscard]] Expr without_neighbour(int operand, const Expr &bits) const {
        return job_.in_pairs[operand] ? bits & u32(0xF) : bits;
    }

    [[nodiscard]] int narrowest(int operand) const { return *unit_sizes(operand, false).begin(); }

    [[nodiscard]] std::set<int> unit_sizes(int operand, bool may_pack) const {
        std::set<int> sizes;
        for (const Type type : job_.types[operand]) {
            int bytes = stored_type(type).bytes();
            for (sizes.insert(bytes); may_pack && bytes < 4;) {
                sizes.insert(bytes *= 2);
            }
        }
        return sizes;
    }

    [[nodiscard]] Expr has_unit(int operand, int bytes, bool may_pack) const {
        return unit_sizes(operand, may_pack).size() == 1
                   ? always()
                   : power_of_two(form(device::unit_field(operand))) == u32(bytes);
    }

    static Expr unit_address(int operand, const Expr &address, const Expr &piece) {
        return piece.defined() ? address + (piece >> form(device::packing_field(operand))) *
                                               argument(&Arguments::piece_stride, operand)
                               : address;
    }

    // Of a piece within its unit.
    static Expr shift_of(int operand, const Expr &piece) {
        const Expr packing = form(device::packing_field(operand));
        return low_bits(piece, packing) << (form(device::unit_field(operand)) + 3 - packing);
    }

    // A driver need not drop the loads that are not chosen, so they read the first element.
    [[nodiscard]] Words loaded_words(int operand, Expr address, const Expr &piece) const {
        const Exprs immediate = operand_map(operand).stride;
        address = unit_address(operand, address, piece);
        Words words = {immediate[0], immediate[1]};
        for (const int bytes : unit_sizes(operand, piece.defined())) {
            const Expr is_chosen = is_given(operand) && has_unit(operand, bytes, piece.defined());
            const auto read = [&](const Expr &at, const Expr &otherwise) {
                const Halide::Type type = Halide::UInt(8 * std::min(bytes, 4));
                return select(is_chosen, word(load(operand, type, select(is_chosen, at, u32(0)))),
                              otherwise);
            };
            words = bytes == 8
                        ? Words{read(address * 2, words.low), read(address * 2 + 1, words.high)}
                        : Words{read(address, words.low), words.high};
        }
        if (piece.defined() && narrowest(operand) < 4) {
            words.low = without_neighbour(operand, words.low >> shift_of(operand, piece));
        }
        return words;
    }

    // A GPU's own conversions of f16 lose the payload of a NaN, which only a map must keep.
    [[nodiscard]] bool converts_by_instruction(Type type) const {
        return type == Type::f16 && job_.family != SYLVITEK_MAP;
    }

    // An f64 operand of f32 arithmetic is converted on its words, so the shader needs no feature.
    [[nodiscard]] Expr decoded(const Node *leaf, Type type, const Words &words) const {
        const bool is_real = leaf->kind == recipe::Kind::real;
        if (is_real && type == Type::f64 && job_.arithmetic == Type::f32) {
            return f32_nearest_to(words.low, words.high);
        }
        const Halide::Type stored = stored_type(type);
        const Expr element =
            from_bits(stored, stored.bits() == 64 ? join_words(words.low, words.high) : words.low);
        if (is_real && is_float(type) && type != Type::f64 && job_.arithmetic == Type::f64) {
            const auto [low, high] = words_of_f64(widen(target(), format_of(type), element));
            return from_bits(job_.real(), join_words(low, high));
        }
        return is_real && converts_by_instruction(type)
                   ? cast(job_.real(), load_real(target(), format_of(type), element))
                   : loaded(target(), job_.arithmetic, leaf, type, element);
    }

    [[nodiscard]] Words encoded_as(Type type, const Expr &value) const {
        const bool is_f32 = value.type() == Halide::Float(32);
        if (is_f32 && type == Type::f64) {
            const auto [low, high] = words_of_f64(value);
            return {low, high};
        }
        if (is_f32 && type == Type::bf16 && job_.has_only_quiet_nans) {
            // Two minima keep a NaN's rounding from carrying into its sign.
            const Expr bits =
                word(min(Halide::cast<int32_t>(min(algorithms::f32_bits(value), u32(0xFFC00000))),
                         0x7FC00000));
            return {(bits + u32(0x7FFF) + ((bits >> 16) & 1)) >> 16};
        }
        const Expr element = is_f32 && converts_by_instruction(type)
                                 ? store_real(target(), format_of(type), value)
                                 : stored(target(), type, value);
        const Expr bits = reinterpret(Halide::UInt(element.type().bits()), element);
        return {word(bits), bits.type().bits() == 64 ? word(bits >> 32) : u32(0)};
    }

    const Job &job_;
};

}  // namespace sylvite::families::gpu
