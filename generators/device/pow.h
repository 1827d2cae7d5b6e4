// pow and its relatives on a GPU, from the CPU's arithmetic. Where the CPU leaves an element to a
// later kernel, a thread takes a branch that others skip.
#pragma once

#include <functional>
#include <vector>

#include "generators/device/kernel.h"
#include "generators/device/pow_rounding.h"
#include "generators/pow_quick.h"
#include "generators/pow_shortcuts.h"

namespace sylvite::algorithms::gpu {

// A subnormal exponent, which would be flushed into the integer 0, becomes a tiny normal one, which
// gives the same results. A subnormal f16 widens to a normal f32 anyway.
inline Expr lift_subnormal(Format format, const Expr &stored) {
    if (format == Format::kF16 || stored.type().is_int()) {
        return stored;
    }
    const Expr bits = reinterpret(Halide::UInt(stored.type().bits()), stored);
    const Expr normal =
        Halide::Internal::make_const(bits.type(), encoding_of(format).smallest_normal());
    return reinterpret(stored.type(), select(bits * 2 - 1 < normal * 2 - 1, bits | normal, bits));
}

// All of a thread's loads come before its first store, which puts them in flight together and
// makes the kernel safe in place. Constants::mode is a PowPath.
class PowShader {
public:
    PowShader(Kernel blank, const Target &target, const PowKind &kind)
        : kernel_(std::move(blank)), target_(target), kind_(kind), format_(kind.precision.format),
          bits_(Halide::UInt(encoding_of(format_).width)) {}

    Kernel build() && {
        Place place(kernel_, kernel_.thread());
        const Type stored = storage_type(format_);
        const auto load = [&](int operand, Type type) {
            return Input(operand, type).or_immediate(place.at(operand_map(operand), kernel_.item));
        };
        loaded_ = stage(
            {load(1, stored), load(2, takes_integer(kind_.function) ? Halide::Int(32) : stored)});
        const Accuracy accuracy = kind_.precision.accuracy;
        if (accuracy == Accuracy::kDefault) {
            take_paths(place);
        } else if (accuracy == Accuracy::kHigh && format_ != Format::kF64) {
            round_correctly();
        } else {
            results_ = stage({general(kind_, kernel_.item).value});
        }
        kernel_.store(kernel_.own(results_)[0], place.at(operand_map(0), kernel_.item),
                      place.exists(kernel_.item), items());
        return std::move(kernel_);
    }

private:
    using OfItem = std::function<Expr(const Expr &item)>;

    Func stage(const std::vector<Expr> &values, int per_item = 1) {
        return kernel_.stage(values, Stage::kNextStep, per_item * device::kMaxItems);
    }

    [[nodiscard]] Expr x(const Expr &item) const { return kernel_.own(loaded_, item)[0]; }
    [[nodiscard]] Expr y(const Expr &item) const { return kernel_.own(loaded_, item)[1]; }

    [[nodiscard]] PowResult general(const PowKind &kind, const Expr &item) const {
        return general_power(target_, kind, x(item), lift_subnormal(format_, y(item)));
    }

    [[nodiscard]] Expr quick(const Precision &precision, const Expr &item) const {
        const Expr base = load_real(target_, format_, x(item));
        const QuickMagnitude power =
            quick_magnitude(target_, precision, Arithmetic(target_, base.type()).bits(base),
                            load_real(target_, format_, y(item)));
        return marked(to_stored(target_, precision, {power.bits, !power.in_range}));
    }

    // Where `condition` holds, gives the unfinished items another value.
    void try_next(const Expr &condition, const OfItem &value) {
        Halide::RDom item(0, items());
        item.where(condition);
        item.where(reinterpret(bits_, kernel_.own(results_, item)[0]) == bits_.max());
        results_(item, kernel_.lane, kernel_.group) = value(item);
    }

    // As path_for_scalar().
    [[nodiscard]] Expr path_by_operand() const {
        const Expr value = operand(target_, format_, y(0));
        const auto equals = [&](double number) {
            const Expr wanted = Halide::Internal::make_const(value.type(), number);
            return value.type().is_int() ? value == wanted
                   : number == 0         ? magnitude_bits(f32_bits(value)) == 0
                                         : f32_bits(value) == f32_bits(wanted);
        };
        Expr path = kGeneralPath;
        if (has_small_exponents()) {
            const Expr size = f32_bits(value) & u32(0x7FFFFFFF);
            path = select(size >= f32_bits(kLeastSmallExponent) &&
                              size <= f32_bits(kMostSmallExponent),
                          kSmallExponentPath, path);
        }
        for_each_shortcut([&](int32_t its_path, const Shortcut &shortcut) {
            path = select(equals(shortcut.operand(kind_.function)), its_path, path);
        });
        return path;
    }

    [[nodiscard]] bool has_small_exponents() const {
        return kind_.function == PowFunction::kPow && format_ == Format::kF32;
    }

    // f64 need not have the CPU's bits, and its division may be inexact.
    void for_each_shortcut(const std::function<void(int32_t, const Shortcut &)> &visit) const {
        int32_t path = kFirstShortcutPath;
        const auto visit_all = [&](const auto &shortcuts) {
            for (const Shortcut &shortcut : shortcuts) {
                if (format_ != Format::kF64 && shortcut.serves(kind_.function)) {
                    visit(path, shortcut);
                }
                ++path;
            }
        };
        visit_all(kExactShortcuts);
        visit_all(kShortSequences);
    }

    // Unless it is left to the operand, the driver knows the path and drops the others.
    void take_paths(Place &place) {
        const Expr mode = constant(&Constants::mode);
        const Expr path = format_ == Format::kF64
                              ? mode
                              : select(mode == kPathByOperand, place.once(path_by_operand()), mode);
        results_ = stage({reinterpret(storage_type(format_), bits_.max())});
        if (kind_.function == PowFunction::kPow) {
            try_next(path == kGeneralPath,
                     [&](const Expr &item) { return quick(kind_.precision, item); });
        }
        if (has_small_exponents()) {
            const PowKind small = {kind_.function, {format_, Accuracy::kDefault, true}};
            try_next(path == kSmallExponentPath,
                     [&](const Expr &item) { return quick(small.precision, item); });
            try_next(path == kSmallExponentPath,
                     [&](const Expr &item) { return general(small, item).value; });
        }
        for_each_shortcut([&](int32_t its_path, const Shortcut &shortcut) {
            try_next(path == its_path, [&](const Expr &item) {
                return its_path < kFirstSequencePath
                           ? exact_shortcut(target_, format_, shortcut, x(item))
                           : marked(short_sequence(target_, format_, shortcut, x(item)));
            });
        });
        try_next(path != kSmallExponentPath &&
                     (path < kFirstShortcutPath || path >= kFirstSequencePath),
                 [&](const Expr &item) { return general(kind_, item).value; });
    }

    void round_correctly() {
        const Encoding encoding = encoding_of(format_);
        const PowResult first = general(kind_, kernel_.item);
        const auto as_word = [&](const Expr &stored) { return word(reinterpret(bits_, stored)); };
        const Func tried = stage({as_word(first.value), one_if(first.unfinished)});
        const auto in_doubt = [&](const Expr &item) {
            return kernel_.own(tried, item)[1] != u32(0);
        };
        const auto question = [&](const Expr &item) {
            return RoundingQuestion(encoding, as_word(x(item)), as_word(y(item)),
                                    kernel_.own(tried, item)[0]);
        };
        const auto as_stored = [&](const Expr &bits) {
            return reinterpret(storage_type(format_), cast(bits_, bits));
        };

        // Each item's two sides follow one another.
        const Func sides = stage(Wide::one().words(), 2);
        const auto side_of = [&](const Expr &item, const Expr &side) {
            return Wide::from(kernel_.own(sides, (2 * item) + side));
        };
        const int places = RoundingQuestion::places(encoding);
        Halide::RDom step(0, places, 0, 2, 0, items());
        const Expr place = word(places - 1 - step.x);
        step.where(in_doubt(step.z));
        step.where(question(step.z).has_begun(step.y, place));
        sides((2 * step.z) + step.y, kernel_.lane, kernel_.group) =
            Halide::Tuple(question(step.z).next(step.y, place, side_of(step.z, step.y)).words());

        results_ = stage({as_stored(kernel_.own(tried)[0])});
        Halide::RDom item(0, items());
        item.where(in_doubt(item));
        results_(item, kernel_.lane, kernel_.group) =
            as_stored(question(item).answer(side_of(item, 0), side_of(item, 1)));
    }

    Kernel kernel_;
    Target target_;
    PowKind kind_;
    Format format_;
    Type bits_;
    Func loaded_;
    Func results_;
};

inline Kernel raise(const Kernel &blank, const Target &target, const PowKind &kind) {
    return PowShader(blank, target, kind).build();
}

}  // namespace sylvite::algorithms::gpu
