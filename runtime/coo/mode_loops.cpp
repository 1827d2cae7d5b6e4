#include "coo/mode_loops.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "coo/vectorized.h"

namespace sylvite::internal::coo {
namespace {

// Adjacent integers of 4 or 8 bytes.
struct Dense {
    const std::byte *bytes;
    size_t count;
    int64_t zero;

    template <class Index> [[nodiscard]] Index ordinal(size_t i) const {
        return load<Index>(bytes + i * sizeof(Index)) ^ static_cast<Index>(zero);
    }
};

// Runs one of two forms of a loop on a batch, which it first copies unless a form suits it as it
// is.
template <auto Loop32, auto Loop64, class... Arguments>
auto run_on_batch(const Mode &mode, Range batch, sylvite_isa isa, Arguments... arguments) {
    alignas(64) std::array<int64_t, kBatch> copied;
    Dense dense{mode.at(batch.begin), batch.count, mode.zero};
    if (mode.width < 4 || !mode.is_dense()) {
        read_ordinals(mode, batch, copied.data());
        dense = {reinterpret_cast<const std::byte *>(copied.data()), batch.count, 0};
        return Vectorized<Loop64>::for_variant(isa)(dense, arguments...);
    }
    prefetch_bytes(mode.address(batch.begin + 2 * kBatch), batch.count * mode.width);
    return (mode.width == 4 ? Vectorized<Loop32>::for_variant(isa)
                            : Vectorized<Loop64>::for_variant(isa))(dense, arguments...);
}

template <class Index> [[gnu::always_inline]] inline Bounds bounds_loop(Dense batch) {
    Index least = batch.ordinal<Index>(0);
    Index greatest = least;
    for (size_t i = 0; i < batch.count; ++i) {
        const auto ordinal = batch.ordinal<Index>(i);
        least = ordinal < least ? ordinal : least;
        greatest = ordinal > greatest ? ordinal : greatest;
    }
    return {least, greatest};
}

template <class Index>
[[gnu::always_inline]] inline bool digit_loop(Dense batch, const Digit *given,
                                              uint64_t *__restrict keys) {
    const Digit digit = *given;
    uint64_t any_outside = 0;
    for (size_t i = 0; i < batch.count; ++i) {
        const uint64_t offset = distance(digit.least, batch.ordinal<Index>(i));
        const uint64_t outside = offset > digit.span ? ~uint64_t{0} : 0;
        const uint64_t part = (offset >> digit.dropped_bits) * digit.weight;
        keys[i] = (keys[i] + (part & ~outside)) | (outside & kOutsideBounds);
        any_outside |= outside;
    }
    return any_outside != 0;
}

// Decides the steps that the modes before this one left at kStays. Returns the union of all.
template <class Index>
[[gnu::always_inline]] inline uint64_t step_loop(Dense batch, bool first_mode,
                                                 uint64_t *__restrict steps) {
    const auto step = [&](size_t i) -> uint64_t {
        const int64_t before = batch.ordinal<Index>(i);
        const int64_t after = batch.ordinal<Index>(i + 1);
        return before < after ? kAlwaysRises : before > after ? kAlwaysFalls : kStays;
    };
    uint64_t seen = 0;
    if (first_mode) {
        for (size_t i = 0; i + 1 < batch.count; ++i) {
            seen |= steps[i] = step(i);
        }
        return seen;
    }
    for (size_t i = 0; i + 1 < batch.count; ++i) {
        const uint64_t own = step(i);
        seen |= steps[i] = steps[i] == kStays ? own : steps[i];
    }
    return seen;
}

// steps[i] becomes the trend from entry i of the batch to the next. Returns the union of them.
uint64_t find_steps(const Modes &modes, Range batch, uint64_t *steps) {
    uint64_t seen = kStays;
    for (size_t m = 0; m < modes.count && (seen & kStays) != 0; ++m) {
        seen = run_on_batch<step_loop<int32_t>, step_loop<int64_t>>(modes.columns[m], batch,
                                                                    modes.isa, m == 0, steps);
    }
    return seen;
}

}  // namespace

void read_ordinals(const Mode &mode, Range range, int64_t *ordinals) {
    const Plane from = mode.from(range.begin);
    const int64_t zero = mode.zero;
    with_integer(mode.width, [=](auto type) {
#pragma GCC unroll 4
        for (size_t i = 0; i < range.count; ++i) {
            prefetch(from.address(i + kBatch));
            ordinals[i] = load<decltype(type)>(from.at(i)) ^ zero;
        }
    });
}

void extend_bounds(const Mode &mode, Range range, sylvite_isa isa, Bounds &bounds) {
    for (size_t at = range.begin; at < range.end(); at += kBatch) {
        const Bounds found = run_on_batch<bounds_loop<int32_t>, bounds_loop<int64_t>>(
            mode, range.part(at, kBatch), isa);
        bounds = {std::min(bounds.least, found.least), std::max(bounds.greatest, found.greatest)};
    }
}

bool add_digit(const Mode &mode, Range batch, const Digit &digit, sylvite_isa isa, uint64_t *keys) {
    return run_on_batch<digit_loop<int32_t>, digit_loop<int64_t>>(mode, batch, isa, &digit, keys);
}

size_t end_of_trend(const Modes &modes, Range range, Trend trend) {
    alignas(64) std::array<uint64_t, kBatch> steps;
    // Batches grow, because most searches end at once. Neighbouring ones share an entry, and whole
    // vectors hold their steps.
    constexpr size_t kStepsInVectors = 16;
    size_t most_steps = kStepsInVectors;
    for (size_t at = range.begin; at + 1 < range.end();) {
        const Range batch = range.part(at, most_steps + 1);
        if ((find_steps(modes, batch, steps.data()) & ~uint64_t{trend}) != 0) {
            size_t step = 0;
            while ((steps[step] & trend) != 0) {
                ++step;
            }
            return at + step + 1;
        }
        at = batch.end() - 1;
        most_steps = std::min(2 * most_steps, kBatch - kStepsInVectors);
    }
    return range.end();
}

size_t find_run_starts(const Modes &modes, Range batch, uint32_t *starts) {
    alignas(64) std::array<uint64_t, kBatch> steps;
    if ((find_steps(modes, batch, steps.data()) & kStays) == 0) {
        std::iota(starts, starts + batch.count, 0);
        return batch.count;
    }
    starts[0] = 0;
    size_t found = 1;
    for (size_t i = 1; i < batch.count; ++i) {
        starts[found] = static_cast<uint32_t>(i);
        found += steps[i - 1] != kStays ? 1 : 0;
    }
    return found;
}

}  // namespace sylvite::internal::coo
