// Sums of squares on a GPU, and the normalisations that consume them in the same pass.
#pragma once

#include "generators/device/elementwise.h"
#include "generators/lrn.h"
#include "generators/normalize.h"
#include "generators/pow.h"
#include "generators/sqsum.h"

namespace sylvite::algorithms::gpu {

inline Expr zero_of(const Expr &like) { return Halide::Internal::make_zero(like.type()); }

inline Format arithmetic_format(Format format) {
    return format == Format::kF64 ? format : Format::kF32;
}

// `value` comes from load_real.
inline Expr sum_term(const Target &target, Format format, const Expr &value, const Expr &square) {
    return select(square, short_sum_terms(target, arithmetic_format(format), true).first(value),
                  value);
}

// The input along an axis that windows may overhang. A position before the start wraps to a large
// number, and any outside the axis loads its first element instead.
struct ClippedAxis {
    Expr position, extent, stride;
    [[nodiscard]] Expr inside() const { return position < extent; }
    [[nodiscard]] Expr offset() const { return select(inside(), position, u32(0)) * stride; }
};

// Small windows over up to two axes, each thread on its own. It sums the taps of each row that its
// items cover, then the rows of each item, so sliding along the second axis loads nothing twice.
class WindowSums {
public:
    WindowSums(Kernel blank, const Target &target, Format format, const Expr &square)
        : target_(target), format_(format), kernel_(std::move(blank)), x_(1, storage_type(format)),
          place_(kernel_, kernel_.thread()) {
        const Expr row_sum =
            pairwise_sum(constant(&Constants::taps), device::kMaxWindowTaps, [&](const Expr &tap) {
                return sum_term(target, format, element(kernel_.item, tap), square);
            });
        const Func rows = kernel_.stage({row_sum}, Stage::kNextStep, device::kMaxThreadRows);
        sum_ =
            pairwise_sum(constant(&Constants::rows), device::kMaxWindowRows,
                         [&](const Expr &row) { return kernel_.own(rows, first_row() + row)[0]; });
    }

    [[nodiscard]] Expr sum() const { return sum_; }

    // The element that a sliding window belongs to.
    Expr centre() {
        const Expr value = element(first_row() + constant(&Constants::centre_row),
                                   constant(&Constants::centre_tap));
        return kernel_.for_all_items(value);
    }

    Kernel store(const Expr &value) {
        kernel_.store(kernel_.for_all_items(value), place_.at(operand_map(0), kernel_.item),
                      place_.exists(kernel_.item), items());
        return kernel_;
    }

private:
    [[nodiscard]] Expr first_row() const { return kernel_.item * constant(&Constants::row_step); }

    // Zero outside the tensor. `row` counts from the thread's first.
    Expr element(const Expr &row, const Expr &tap) {
        const Expr start = select(is_set(&Constants::taps_follow_items),
                                  place_.at(position_map(), row), place_.base(position_map()));
        const ClippedAxis across{start + word(tap), argument(&Arguments::axis_extent),
                                 axis_stride(1)};
        const Expr skipped = place_.coordinate(0) * word(constant(&Constants::row_step) - 1);
        const ClippedAxis down{argument(&Arguments::first_row) + skipped + place_.coordinate(row),
                               argument(&Arguments::row_count), along_items(operand_map(1).stride)};
        const Expr value = load_real(
            target_, format_, x_(place_.base(operand_map(1)) + across.offset() + down.offset()));
        return select(across.inside() && down.inside(), value, zero_of(value));
    }

    Target target_;
    Format format_;
    Kernel kernel_;
    Input x_;
    Place place_;
    Expr sum_;
};

inline Kernel window_sum(const Kernel &blank, const Target &target, Format format) {
    WindowSums sums(blank, target, format, is_set(&Constants::mode));
    return sums.store(sums.sum());
}

// base^exponent for a normal positive f32, infinity or NaN, and an exponent in (-1, 0) that keeps
// the result normal. The GPU's own log and exp see only the mantissa and a fraction, where Vulkan
// bounds them tightly, so the error is under 1.2e-6 whatever the base.
inline Expr inverse_fractional_power(const Target &target, const Expr &base, const Expr &exponent) {
    const Arithmetic in(target, Halide::Float(32));
    const Factored x = factor(in, {in.bits(base)});
    const Rounded n = round_exponent(in, in, exponent * x.exponent);
    const Expr fraction = in.fma(exponent, x.exponent, in.negated(n.value));
    const Expr rest = in.fma(exponent, Halide::log(x.mantissa), fraction * in.real(std::log(2.0)));
    return select(in.bits(base) < in.word(in.infinity()),
                  in.from_bits(in.bits(Halide::exp(rest)) + n.scale),
                  in.bits(base) == in.word(in.infinity()), in.real(0), base);
}

// base^-0.75 likewise, from two inverse square roots of 2 ULP each.
inline Expr inverse_three_quarters_by_roots(const Expr &base) {
    const Expr r = Halide::fast_inverse_sqrt(base);
    return select(f32_bits(base) == u32(0x7F800000), 0.0F, r * (r * Halide::fast_inverse_sqrt(r)));
}

// Constants::mode is a device::LrnPower, and the arguments are gain, -beta and k.
inline Expr lrn_element(const Target &target, Format format, const Expr &x, const Expr &sum) {
    const auto parameter = [&](int index) { return real_argument(sum.type(), index); };
    const Expr base = lrn_base(sum, parameter(0), parameter(2));
    Expr factor = power(target, PowFunction::kPow, arithmetic_format(format), Accuracy::kDefault,
                        base, parameter(1));
    if (format != Format::kF64) {
        const Expr mode = constant(&Constants::mode);
        factor = select(mode == device::kThreeQuarters, inverse_three_quarters_by_roots(base),
                        mode == device::kFraction,
                        inverse_fractional_power(target, base, parameter(1)), factor);
    }
    return store_real(target, format, x * factor);
}

inline Kernel lrn(const Kernel &blank, const Target &target, Format format) {
    WindowSums sums(blank, target, format, Halide::Internal::const_true());
    return sums.store(lrn_element(target, format, sums.centre(), sums.sum()));
}

// An lrn whose only window lies along dimension 0, which is whole. Each element is loaded once, and
// neighbouring lanes hand each other its square. Workgroups overlap by the halo, whose lanes store
// nothing.
inline Kernel lrn_across_lanes(Kernel kernel, const Target &target, Format format) {
    const int storing_lanes = kernel.lanes - device::kHaloLanes;
    const Expr lead = constant(&Constants::centre_tap);
    Place place(kernel, word(max(kernel.group * storing_lanes + kernel.lane - lead, 0)),
                Stage::kAfterBarrier);
    const Input x(1, storage_type(format));
    const Func held =
        kernel.stage({load_real(target, format, x(place.at(operand_map(1), kernel.item)))},
                     Stage::kAfterBarrier, device::kMaxSharedItems);
    const Expr value = kernel.own(held)[0];
    const Func squares =
        kernel.stage({sum_term(target, format, value, Halide::Internal::const_true())},
                     Stage::kWorkgroup, device::kMaxSharedItems);
    const Expr position = place.once(place.at(position_map(), 0));
    const Expr sum =
        pairwise_sum(constant(&Constants::taps), device::kHaloLanes, [&](const Expr &tap) {
            const Expr lane = word(kernel.lane + tap - lead) % kernel.lanes;
            const Expr is_inside =
                position + word(tap) - word(lead) < argument(&Arguments::axis_extent);
            return select(is_inside, kernel.of_lane(squares, kernel.item, lane)[0], zero_of(value));
        });
    kernel.store(kernel.for_all_items(lrn_element(target, format, value, sum)),
                 place.at(operand_map(0), kernel.item),
                 word(kernel.lane) - word(lead) < storing_lanes && place.exists(kernel.item),
                 items());
    return kernel;
}

// The last step of an lrn whose sums took passes of their own.
inline Kernel lrn_from_sums(const Kernel &blank, const Target &target, Format format) {
    return map_elements(
        blank, {storage_type(format), arithmetic_type(format)}, [&](const auto &in) {
            return lrn_element(target, format, load_real(target, format, in[0]), in[1]);
        });
}

// The threads of a workgroup in teams. A team shares one place in the box, and its members, the
// slices, take turns along the axis. A workgroup too small for the largest team grows.
class Team {
public:
    explicit Team(Kernel &kernel)
        : bits_(word(constant(&Constants::slice_bits))),
          shift_(word(constant(&Constants::slice_shift))), lane_(word(kernel.lane)) {
        kernel.lanes = std::max(kernel.lanes, 1 << device::kMostTeamBits);
        const Expr team = select(shift_ == 0, lane_ >> bits_, lane_ & ((u32(1) << shift_) - 1));
        index_ = word(kernel.group) * (u32(kernel.lanes) >> bits_) + team;
    }

    [[nodiscard]] Expr index() const { return index_; }
    [[nodiscard]] Expr slice() const { return (lane_ >> shift_) & ((u32(1) << bits_) - 1); }
    [[nodiscard]] Expr step_of(const Expr &item) const { return slice() + (word(item) << bits_); }

    // The sums of `parts` over the team, the same in every member, in two exchanges.
    [[nodiscard]] std::vector<Expr> total(Kernel &kernel, const std::vector<Expr> &parts) const {
        const Expr low_bits = bits_ >> 1;
        return exchange(kernel, exchange(kernel, parts, shift_, low_bits), shift_ + low_bits,
                        bits_ - low_bits);
    }

private:
    // Sums over the lanes that differ from this one only in `bits` bits from `shift` up.
    [[nodiscard]] std::vector<Expr> exchange(Kernel &kernel, std::vector<Expr> parts,
                                             const Expr &shift, const Expr &bits) const {
        const Func shared = kernel.stage(parts, Stage::kWorkgroup, 1);
        const Expr count = u32(1) << bits;
        const Expr first = lane_ & ~((count - 1) << shift);
        for (size_t i = 0; i < parts.size(); ++i) {
            parts[i] =
                pairwise_sum(Halide::cast<int32_t>(count), 1 << (device::kMostTeamBits / 2),
                             [&](const Expr &peer) {
                                 return kernel.of_lane(shared, 0, first + (word(peer) << shift))[i];
                             });
        }
        return parts;
    }

    Expr bits_, shift_, lane_, index_;
};

// A team's threads each have one place; their items lie along the axis instead.
inline Expr team_items() { return constant(&Constants::axis_items); }

// A window of up to 2^kMostTeamBits * kMaxItems elements along one axis, summed by a team.
inline Kernel long_sum(Kernel kernel, const Target &target, Format format) {
    const Team team(kernel);
    Place place(kernel, team.index(), Stage::kAfterBarrier);
    const Input x(1, storage_type(format));
    const Expr part = pairwise_sum(team_items(), device::kMaxItems, [&](const Expr &item) {
        const Expr step = team.step_of(item);
        const Expr in_window = step < argument(&Arguments::window);
        const ClippedAxis axis{
            select(in_window, place.at(position_map(), 0) + step, u32(UINT32_MAX)),
            argument(&Arguments::axis_extent), axis_stride(1)};
        const Expr value =
            load_real(target, format, x(place.at(operand_map(1), 0) + axis.offset()));
        return sum_term(target, format, select(axis.inside(), value, zero_of(value)),
                        is_set(&Constants::mode));
    });
    kernel.store(team.total(kernel, {part})[0], place.at(operand_map(0), 0),
                 place.exists(0) && team.slice() == 0, 1);
    return kernel;
}

// Constants::mode is the eps mode, and the argument is eps.
inline Expr factor_of(const Expr &sum) {
    // NVIDIA's driver turns the comparisons with eps into a maximum, which drops a NaN.
    const Arithmetic in(Target(), sum.type());
    return select(in.magnitude(sum) > in.word(in.infinity()), sum,
                  normalize_factor(sum, real_argument(sum.type(), 0), constant(&Constants::mode),
                                   sum.type()));
}

inline Expr rescaled(const Target &target, Format format, const Expr &value, const Expr &factor,
                     const Expr &scale) {
    return store_real(target, format,
                      rescale(target, arithmetic_format(format), value, factor, scale));
}

// Normalises over one axis, reading the input once: a team keeps the axis in its registers while
// it agrees on the sum. Operand 2 is the scale. If `paired`, elements are 16 bits wide and come two
// to a word, as neighbours either along the axis or along dimension 0.
inline Kernel normalize(Kernel kernel, const Target &target, Format format, bool paired) {
    const Team team(kernel);
    Place place(kernel, team.index(), Stage::kAfterBarrier);
    const Input x(1, paired ? Halide::UInt(32) : storage_type(format));
    const Input scale(2, arithmetic_type(format));
    const int parts = paired ? 2 : 1;
    const Expr extent = argument(&Arguments::axis_extent);
    const auto is_on_axis = [&](const Expr &item) {
        return is_set(&Constants::team_fits_axis) || team.step_of(item) < extent;
    };
    const auto address = [&](int operand) {
        const Expr step = select(is_on_axis(kernel.item), team.step_of(kernel.item), u32(0));
        return place.at(operand_map(operand), 0) + step * axis_stride(operand);
    };
    const Func held = kernel.stage({x(address(1))}, Stage::kAfterBarrier, device::kMaxHeldItems);
    const auto element = [&](const Expr &item, int part) {
        const Expr stored = kernel.own(held, item)[0];
        return load_real(target, format, paired ? half_of(stored, part) : stored);
    };

    // At most kMaxHeldItems terms are added in a row, and the root halves their error.
    const Halide::RDom step(0, team_items());
    const Func own_sum =
        kernel.stage(std::vector<Expr>(parts, zero_of(element(0, 0))), Stage::kAfterBarrier, 1);
    std::vector<Expr> sums(parts);
    for (int part = 0; part < parts; ++part) {
        const Expr term =
            sum_term(target, format, element(step, part), Halide::Internal::const_true());
        sums[part] = kernel.own(own_sum)[part] + select(is_on_axis(step), term, zero_of(term));
    }
    own_sum(kernel.item, kernel.lane, kernel.group) = Halide::Tuple(sums);
    sums = team.total(kernel, kernel.own(own_sum, 0).as_vector());

    std::vector<Expr> factors(parts);
    for (int part = 0; part < parts; ++part) {
        factors[part] = factor_of(
            paired ? select(is_set(&Constants::pairs_along_axis), sums[0] + sums[1], sums[part])
                   : sums[0]);
    }
    const Halide::Tuple factor = kernel.own(kernel.stage(factors, Stage::kNextStep, 1), 0);
    std::vector<Expr> results(parts);
    for (int part = 0; part < parts; ++part) {
        const Expr weight =
            scale.or_immediate(address(2) + argument(&Arguments::pair_stride) * part);
        results[part] = rescaled(target, format, element(kernel.item, part), factor[part], weight);
    }
    const Expr result = paired ? pack_word(results) : results[0];
    kernel.store(result, address(0), place.exists(0) && is_on_axis(kernel.item), team_items());
    return kernel;
}

// The last step of a normalize whose sums took passes of their own.
inline Kernel normalize_from_sums(const Kernel &blank, const Target &target, Format format) {
    const Type real = arithmetic_type(format);
    return map_elements(blank, {storage_type(format), real, real}, [&](const auto &in) {
        return rescaled(target, format, load_real(target, format, in[0]), factor_of(in[1]), in[2]);
    });
}

// normalize's scale vector in the type `real`, times the scalar scale.
inline Kernel prepare_scale(const Kernel &blank, const Target &target, Format format, Type real) {
    return map_elements(blank, {storage_type(format)}, [&](const auto &in) {
        return cast(real, widen(target, format, in[0])) * real_argument(real, 0);
    });
}

}  // namespace sylvite::algorithms::gpu
