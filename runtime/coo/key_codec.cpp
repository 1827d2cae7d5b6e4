#include "coo/key_codec.h"

#include <algorithm>
#include <utility>

namespace sylvite::internal::coo {
namespace {

// Unsigned, because the distance between two int64 values may need all 64 bits.
uint64_t distance(int64_t from, int64_t to) {
    return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

template <class Index> std::pair<int64_t, int64_t> bounds(Plane column, Range range) {
    // Two chains of each, from both halves, hide the latency of a comparison and its select.
    const size_t half = range.count / 2;
    int64_t least = load_index<Index>(column, range.end() - 1);
    int64_t greatest = least;
    int64_t other_least = least;
    int64_t other_greatest = least;
    for (size_t i = range.begin; i < range.begin + half; ++i) {
        prefetch_ahead(column, i);
        prefetch_ahead(column, i + half);
        const int64_t index = load_index<Index>(column, i);
        const int64_t other = load_index<Index>(column, i + half);
        least = std::min(least, index);
        greatest = std::max(greatest, index);
        other_least = std::min(other_least, other);
        other_greatest = std::max(other_greatest, other);
    }
    return {std::min(least, other_least), std::max(greatest, other_greatest)};
}

}  // namespace

KeyCodec KeyCodec::for_range(const Modes &modes, Range range, int bits) {
    return {modes, range, bits, /*keep_constant_modes=*/false};
}

KeyCodec KeyCodec::for_sample(const Modes &sample, size_t count, int bits) {
    // A mode that is constant in the sample may still vary outside it.
    return {sample, {0, count}, bits - 1, /*keep_constant_modes=*/true};
}

KeyCodec::KeyCodec(const Modes &modes, Range range, int bits, bool keep_constant_modes) {
    uint64_t room = uint64_t{1} << bits;  // key_count_ * room <= 2^bits throughout
    for (size_t mode = 0; mode < modes.count && exact_; ++mode) {
        const auto [least, greatest] = with_index_type(modes.width(), [&](auto index) {
            return bounds<decltype(index)>(modes.columns[mode], range);
        });
        const uint64_t span = distance(least, greatest);
        if (span == 0 && !keep_constant_modes) {
            continue;
        }
        if (span >= room) {
            exact_ = false;
            if (room < 2) {
                break;
            }
            dropped_bits_ = bit_width(span) - bit_width(room) + 1;
        }
        const uint64_t radix = (span >> dropped_bits_) + 1;
        digits_[digit_count_++] = {mode, least, span, radix};
        key_count_ *= radix;
        room /= radix;
    }
}

uint64_t KeyCodec::key_outside_bounds(const Modes &modes, size_t entry) const {
    uint64_t key = 0;
    bool inside = true;
    for (size_t d = 0; d < digit_count_; ++d) {
        const Digit &digit = digits_[d];
        key *= digit.radix;
        if (!inside) {
            continue;
        }
        const int64_t index = index_at(modes.columns[digit.mode], entry);
        const uint64_t offset = distance(digit.least, index);
        inside = index >= digit.least && offset <= digit.span;
        // The last digit is never inside here, so no bits need dropping.
        if (index >= digit.least) {
            key += inside ? offset : digit.radix;
        }
    }
    return 2 * key;
}

template <class Index, bool CheckBounds, class Count, class Finish>
void KeyCodec::encode(const Modes &modes, Count digit_count, Range range, Finish finish,
                      uint64_t *keys) const {
    // Local copies, which the stores to `keys` cannot alias.
    std::array<Digit, kMaxModes> digits;
    std::array<Plane, kMaxModes> columns;
    for (size_t d = 0; d < digit_count; ++d) {
        digits[d] = digits_[d];
        columns[d] = modes.columns[digits_[d].mode].from(range.begin);
    }
    const int dropped_bits = dropped_bits_;
    for (size_t i = 0; i < range.count; ++i) {
        uint64_t key = 0;
        size_t d = 0;
        for (; d < digit_count; ++d) {
            if (CheckBounds) {
                prefetch_ahead(columns[d], i);
            }
            const uint64_t offset = distance(digits[d].least, load_index<Index>(columns[d], i));
            if (CheckBounds && __builtin_expect(offset > digits[d].span, 0)) {
                break;
            }
            key = key * digits[d].radix + (d + 1 == digit_count ? offset >> dropped_bits : offset);
        }
        keys[i] = d == digit_count ? finish(key, i) : key_outside_bounds(modes, range.begin + i);
    }
}

void KeyCodec::encode_tagged(const Modes &modes, Range range, int tag_bits, uint64_t first_tag,
                             uint64_t *tagged) const {
    const uint64_t scale = uint64_t{1} << tag_bits;
    const auto finish = [=](uint64_t key, size_t i) { return key * scale + first_tag + i; };
    with_index_type(modes.width(), [&](auto index) {
        with_unrolled<3>(digit_count_, [&](auto digit_count) {
            encode<decltype(index), /*CheckBounds=*/false>(modes, digit_count, range, finish,
                                                           tagged);
        });
    });
}

void KeyCodec::encode_any(const Modes &modes, Range range, uint64_t *keys) const {
    const auto finish = [](uint64_t key, size_t /*i*/) { return 2 * key + 1; };
    with_index_type(modes.width(), [&](auto index) {
        with_unrolled<3>(digit_count_, [&](auto digit_count) {
            encode<decltype(index), /*CheckBounds=*/true>(modes, digit_count, range, finish, keys);
        });
    });
}

}  // namespace sylvite::internal::coo
