#include "coo/reducer.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "coo/float_sum.h"
#include "core/error.h"

namespace sylvite::internal::coo {
namespace {

constexpr std::array<const char *, 6> kNames = {"sum", "mean", "min", "max", "first", "last"};

bool is_complex(sylvite_dtype dtype) { return dtype == SYLVITE_C64 || dtype == SYLVITE_C128; }

void keep_one(const Reducer &reducer, const Terms &terms, Range run, std::byte *to) {
    const size_t entry = reducer.reduce == SYLVITE_REDUCE_FIRST ? run.begin : run.end() - 1;
    std::memmove(to, terms.fetch(entry), terms.cells.width);
}

template <class Word, class Combine>
void fold(const Terms &terms, Range run, std::byte *to, Combine combine) {
    std::array<Word, 1024 / sizeof(Word)> results;
    for (size_t offset = 0; offset < terms.cells.width; offset += sizeof results) {
        const Terms tile = terms.slice(offset, sizeof results);
        const size_t words = tile.cells.width / sizeof(Word);
        std::memcpy(results.data(), tile.fetch(run.begin), tile.cells.width);
        for (size_t entry = run.begin + 1; entry < run.end(); ++entry) {
            const std::byte *const cell = tile.fetch(entry);
            for (size_t i = 0; i < words; ++i) {
                results[i] = combine(results[i], load<Word>(cell + i * sizeof(Word)));
            }
        }
        std::memcpy(to + offset, results.data(), tile.cells.width);
    }
}

// Signed integers are summed as unsigned ones, which wrap.
template <class Word>
void sum_integers(const Reducer & /*reducer*/, const Terms &terms, Range run, std::byte *to) {
    fold<Word>(terms, run, to, [](Word a, Word b) { return static_cast<Word>(a + b); });
}

// The number of NaNs of each sign.
uint64_t nan_count(sylvite_dtype dtype) {
    constexpr std::array<int, 4> kFractionBits = {10, 7, 23, 52};
    return is_float(dtype) ? (uint64_t{1} << kFractionBits[float_index(dtype)]) - 1 : 0;
}

// Keeps the element of the highest rank. No two patterns of bits share one: -0 is below +0, and the
// NaNs, which lie at both ends of that order, are rotated to its top.
template <class Word>
void keep_extreme(const Reducer &reducer, const Terms &terms, Range run, std::byte *to) {
    constexpr auto kAll = static_cast<Word>(~Word{0});
    constexpr auto kSign = static_cast<Word>(kAll / 2 + 1);
    const bool floats = is_float(reducer.dtype);
    const Word flip = (floats || is_signed_integer(reducer.dtype) ? kSign : 0) ^
                      (reducer.reduce == SYLVITE_REDUCE_MIN ? kAll : 0);
    const Word flip_if_negative = floats ? kAll / 2 : 0;
    const auto nans = static_cast<Word>(nan_count(reducer.dtype));
    const auto rank = [=](Word bits) {
        return static_cast<Word>((bits ^ flip ^ (bits >= kSign ? flip_if_negative : 0)) - nans);
    };
    fold<Word>(terms, run, to, [=](Word a, Word b) { return rank(a) < rank(b) ? b : a; });
}

}  // namespace

void require_known(sylvite_reduce reduce) {
    if (reduce < SYLVITE_REDUCE_SUM || reduce > SYLVITE_REDUCE_LAST) {
        refuse("reduce is %d, but must be one of the SYLVITE_REDUCE constants", reduce);
    }
}

void require_reducible(const Tensor &values, sylvite_reduce reduce) {
    const sylvite_dtype dtype = values.dtype();
    const bool real = is_float(dtype) || is_integer(dtype) || dtype == SYLVITE_BOOL;
    const char *needed = nullptr;
    if (reduce == SYLVITE_REDUCE_SUM && !real && !is_complex(dtype)) {
        needed = "integers, booleans, or floats of 16 bits or more";
    } else if (reduce == SYLVITE_REDUCE_MEAN && !is_float(dtype) && !is_complex(dtype)) {
        needed = "floats of 16 bits or more";
    } else if ((reduce == SYLVITE_REDUCE_MIN || reduce == SYLVITE_REDUCE_MAX) && !real) {
        needed = "integers, booleans, or real floats of 16 bits or more";
    }
    if (needed != nullptr) {
        fail(SYLVITE_INVALID_TYPE, "%s has type %s, but reduce \"%s\" needs %s", values.name(),
             sylvite_dtype_name(dtype), kNames[reduce], needed);
    }
}

Reducer choose_reducer(sylvite_dtype dtype, size_t width, sylvite_reduce reduce, sylvite_isa isa) {
    if (depends_on_order(reduce)) {
        return {keep_one, reduce, dtype, isa};
    }
    // The logical or of booleans is their maximum.
    const bool sums = reduce <= SYLVITE_REDUCE_MEAN && dtype != SYLVITE_BOOL;
    if (sums && !is_integer(dtype)) {
        return {choose_float_sum(dtype, width), reduce, dtype, isa};
    }
    return with_integer(dtype_info(dtype).size, [&](auto type) {
        using Word = std::make_unsigned_t<decltype(type)>;
        return Reducer{sums ? sum_integers<Word> : keep_extreme<Word>, reduce, dtype, isa};
    });
}

}  // namespace sylvite::internal::coo
