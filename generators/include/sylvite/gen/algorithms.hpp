// Sylvite's algorithms, for use in your own Halide pipelines. Everything in sylvite::gen keeps
// working in later releases; the headers and namespaces behind it are private.
//
// Compile with Target::StrictFloat: the algorithms rely on the written order of operations, and on
// NaNs. On a CPU each gives the library's bits unless it says otherwise.
#ifndef SYLVITE_GEN_ALGORITHMS_HPP
#define SYLVITE_GEN_ALGORITHMS_HPP

#include <Halide.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "generators/bf16.h"
#include "generators/gen/lrn.h"
#include "generators/gen/normalize.h"
#include "generators/gen/row_sums.h"
#include "generators/pow.h"

namespace sylvite::gen {

// On a target without FMA, `pow` and `lrn` emulate it, about ten times slower, and warn. This says
// that it is meant, as for the fallback of a multi-target library.
inline void allow_emulated_fma() { algorithms::fma_emulation() = algorithms::FmaEmulation::kAsked; }

// A stored element of a 16-bit format is its bits, as a uint16.
enum class Format : uint8_t { kF16, kBf16, kF32, kF64 };
enum class Rounding : uint8_t { kNearest, kTruncate };
enum class Subnormals : uint8_t { kKeep, kFlush };
enum class Accuracy : uint8_t { kDefault, kFast };
enum class EpsMode : uint8_t { kAdd, kMaxNorm, kMaxSum };
enum class Terms : uint8_t { kSquares, kValues };

namespace detail {

inline algorithms::Format own(Format format) { return static_cast<algorithms::Format>(format); }

inline void require_stored(const Halide::Target &target, Format format, Halide::Type type) {
    _halide_user_assert(target.has_feature(Halide::Target::StrictFloat))
        << "the target is " << target << ", but Sylvite's algorithms need strict_float";
    _halide_user_assert(type == algorithms::storage_type(own(format)))
        << "an element has type " << type << ", but its format is stored as "
        << algorithms::storage_type(own(format));
}

inline void require_cpu(const Halide::Target &target, const char *function) {
    _halide_user_assert(!target.has_gpu_feature())
        << "sylvite::gen::" << function << " needs an FMA, which Halide's GPU back ends lack";
}

}  // namespace detail

// ---- Conversions ----

inline Halide::Type storage_type(Format format) {
    return algorithms::storage_type(detail::own(format));
}

// A stored element as an f32, or as an f64 if it is one. Exact.
inline Halide::Expr widen(const Halide::Target &target, Format format, const Halide::Expr &stored) {
    detail::require_stored(target, format, stored.type());
    return algorithms::widen(target, detail::own(format), stored);
}

// The reverse, to nearest even.
inline Halide::Expr narrow(const Halide::Target &target, Format format, const Halide::Expr &value) {
    detail::require_stored(target, format == Format::kF64 ? format : Format::kF32, value.type());
    return algorithms::narrow(target, detail::own(format), value);
}

// A stored element, rounded once to the bits of a bf16.
inline Halide::Expr to_bf16(const Halide::Target &target, Format format, const Halide::Expr &stored,
                            Rounding rounding = Rounding::kNearest,
                            Subnormals subnormals = Subnormals::kKeep) {
    using Halide::Internal::make_bool;
    detail::require_stored(target, format, stored.type());
    return algorithms::to_bf16(
        target, detail::own(format), stored,
        {make_bool(rounding == Rounding::kTruncate), make_bool(subnormals == Subnormals::kFlush)});
}

// Two f32 rounded to nearest, as the halves of a uint32. It needs no 16-bit type of a GPU.
inline Halide::Expr to_bf16_pair(const Halide::Target &target, const Halide::Expr &low,
                                 const Halide::Expr &high) {
    const auto rounded = [&](const Halide::Expr &value) {
        detail::require_stored(target, Format::kF32, value.type());
        return algorithms::bf16_in_top_half(target, value, Halide::Internal::const_false());
    };
    return (rounded(low) >> 16) | (rounded(high) & algorithms::u32(0xFFFF0000));
}

// ---- Shuffle ----

// `x` with its `channels` along `dimension` shuffled in `groups`. To undo it, pass channels /
// groups.
inline Halide::Func shuffle(const Halide::Func &x, int dimension, int channels, int groups) {
    _halide_user_assert(dimension >= 0 && dimension < x.dimensions())
        << "dimension is " << dimension << ", but x has " << x.dimensions();
    _halide_user_assert(groups >= 1 && channels >= 1 && channels % groups == 0)
        << "groups is " << groups << ", but must divide the " << channels << " channels";
    const std::vector<Halide::Var> place(x.dimensions());
    std::vector<Halide::Expr> source(place.begin(), place.end());
    source[dimension] =
        (place[dimension] % groups * (channels / groups)) + (place[dimension] / groups);
    Halide::Func shuffled("shuffled");
    shuffled(place) = x(source);
    return shuffled;
}

// ---- Sums ----

// The sum of a short window's stored elements, from first to last, as an f32 or for kF64 an f64.
// Each element costs one rounding, so up to 24 keep sqsum's bound.
inline Halide::Expr window_sum(const Halide::Target &target, Format format,
                               const std::vector<Halide::Expr> &stored,
                               Terms terms = Terms::kSquares) {
    _halide_user_assert(!stored.empty()) << "a window must hold an element";
    const Halide::Target machine = target.has_gpu_feature() ? Halide::Target() : target;
    Halide::Expr sum;
    for (const Halide::Expr &element : stored) {
        detail::require_stored(target, format, element.type());
        const Halide::Expr term =
            algorithms::term_of(machine, detail::own(format), element, terms == Terms::kSquares,
                                algorithms::arithmetic_type(detail::own(format)));
        sum = sum.defined() ? sum + term : term;
    }
    return sum;
}

// The library's sums of long rows, as f64. A row whose sum leaves the range of f32 is added again
// in f64. For a CPU; sylvite/gen/schedules.hpp schedules it.
class RowSums {
public:
    // `rows(k, row)` is a stored element, for k from 0 to `length`, which is at least 16.
    RowSums(const Halide::Target &target, Format format, const Halide::Func &rows, int length,
            Terms terms = Terms::kSquares) {
        detail::require_cpu(target, "RowSums");
        detail::require_stored(target, format, rows.type());
        _halide_user_assert(length >= 16)
            << "length is " << length << ", but must be at least 16; window_sum takes shorter rows";
        stages_ = algorithms::row_sums(target, detail::own(format), rows, length,
                                       terms == Terms::kSquares);
    }

    Halide::Expr operator()(const Halide::Expr &row) const { return stages_.out(row); }

private:
    friend void schedule_row_sums(RowSums &sums, const Halide::LoopLevel &level);

    algorithms::RowSumStages stages_;
};

// normalize's factor for a sum of squares: as `type`.
inline Halide::Expr normalize_factor(const Halide::Expr &sum, Halide::Type type, double eps = 1e-12,
                                     EpsMode mode = EpsMode::kMaxNorm) {
    const auto is_wide = [](Halide::Type real) {
        return real == Halide::Float(32) || real == Halide::Float(64);
    };
    _halide_user_assert(is_wide(sum.type()) && is_wide(type) && type.bits() <= sum.type().bits())
        << "the sum is " << sum.type() << " and type is " << type
        << ", but each must be f32 or f64, and type no wider than the sum";
    _halide_user_assert(eps >= 0 && std::isfinite(eps))
        << "eps is " << eps << ", but must be finite and not negative";
    // A positive eps must stay so in f32, or zeros would become NaNs.
    if (eps > 0 && sum.type().bits() == 32) {
        eps = std::max<double>(eps, std::numeric_limits<float>::min());
    }
    return algorithms::normalize_factor(sum, eps, static_cast<algorithms::EpsMode>(mode), type);
}

// ---- Powers, for a CPU ----

// From stored elements to a stored element, as the library does for a tensor of exponents.
inline Halide::Expr pow(const Halide::Target &target, Format format, const Halide::Expr &x,
                        const Halide::Expr &y, Accuracy accuracy = Accuracy::kDefault) {
    detail::require_cpu(target, "pow");
    detail::require_stored(target, format, x.type());
    detail::require_stored(target, format, y.type());
    const bool fast = accuracy == Accuracy::kFast && format == Format::kF32;
    return algorithms::power(target, algorithms::PowFunction::kPow, detail::own(format),
                             fast ? algorithms::Accuracy::kFast : algorithms::Accuracy::kDefault, x,
                             y);
}

// stored * (k + alpha / size * sum)^-beta as a stored element, where `sum` is from window_sum and
// `size` counts a whole window's elements. It keeps lrn's bound, not its bits. alpha and k are
// from 1e-15 to 1e15, and beta from 0 to 1.
inline Halide::Expr lrn(const Halide::Target &target, Format format, const Halide::Expr &stored,
                        const Halide::Expr &sum, int size, double alpha = 1e-4, double beta = 0.75,
                        double k = 1) {
    detail::require_cpu(target, "lrn");
    detail::require_stored(target, format, stored.type());
    _halide_user_assert(sum.type() == algorithms::arithmetic_type(detail::own(format)))
        << "the sum is " << sum.type() << ", but must have the type that window_sum gives";
    const auto is_moderate = [](double value) { return value >= 1e-15 && value <= 1e15; };
    _halide_user_assert(size >= 1 && is_moderate(alpha) && is_moderate(k) && beta >= 0 && beta <= 1)
        << "lrn needs a size of at least 1, alpha and k from 1e-15 to 1e15, and beta from 0 to 1";
    return algorithms::lrn_response(target, detail::own(format), stored, sum, alpha / size, beta,
                                    k);
}

}  // namespace sylvite::gen

#endif
