#include "coo/key_codec.h"

#include <algorithm>
#include <numeric>

namespace sylvite::internal::coo {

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
        Bounds bounds;
        extend_bounds(modes.columns[mode], range, modes.isa, bounds);
        const uint64_t span = distance(bounds.least, bounds.greatest);
        if (span == 0 && !keep_constant_modes) {
            continue;
        }
        int dropped_bits = 0;
        if (span >= room) {
            exact_ = false;
            if (room < 2) {
                break;
            }
            dropped_bits = bit_width(span) - bit_width(room) + 1;
        }
        const uint64_t radix = (span >> dropped_bits) + 1;
        places_[place_count_++] = {mode, radix, {bounds.least, span, 0, dropped_bits}};
        room /= radix;
    }
    for (size_t p = place_count_; p-- > 0;) {
        places_[p].digit.weight = key_count_;
        key_count_ *= places_[p].radix;
    }
}

uint64_t KeyCodec::key_outside_bounds(const Modes &modes, size_t entry) const {
    uint64_t key = 0;
    for (size_t p = 0; p < place_count_; ++p) {
        const Digit &digit = places_[p].digit;
        const int64_t ordinal = ordinal_at(modes.columns[places_[p].mode], entry);
        const uint64_t offset = distance(digit.least, ordinal);
        if (offset > digit.span) {
            key += ordinal < digit.least ? 0 : places_[p].radix * digit.weight;
            break;
        }
        // The last digit is never inside here, so no bits need dropping.
        key += offset * digit.weight;
    }
    return 2 * key;
}

bool KeyCodec::add_keys(const Modes &modes, Range batch, int shift, uint64_t *keys) const {
    bool any_outside = false;
    for (size_t p = 0; p < place_count_; ++p) {
        Digit digit = places_[p].digit;
        digit.weight <<= shift;
        any_outside |= add_digit(modes.columns[places_[p].mode], batch, digit, modes.isa, keys);
    }
    return any_outside;
}

void KeyCodec::encode_tagged(const Modes &modes, Range range, int tag_bits, uint64_t first_tag,
                             uint64_t *tagged) const {
    for (size_t done = 0; done < range.count; done += kBatch) {
        const Range batch = range.part(range.begin + done, kBatch);
        std::iota(tagged + done, tagged + done + batch.count, first_tag + done);
        add_keys(modes, batch, tag_bits, tagged + done);
    }
}

void KeyCodec::encode_any(const Modes &modes, Range range, uint64_t *keys) const {
    for (size_t at = range.begin; at < range.end(); at += kBatch) {
        const Range batch = range.part(at, kBatch);
        std::fill_n(keys, batch.count, 1);
        if (add_keys(modes, batch, 1, keys)) {
            for (size_t i = 0; i < batch.count; ++i) {
                if ((keys[i] & kOutsideBounds) != 0) {
                    keys[i] = key_outside_bounds(modes, at + i);
                }
            }
        }
        keys += batch.count;
    }
}

}  // namespace sylvite::internal::coo
