// Packs the leading modes of an entry into one word that sorts as the entry does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "coo/mode_loops.h"

namespace sylvite::internal::coo {

// A key is a mixed-radix number with a digit for each mode: the index less the least index seen.
// Modes are taken until the word is full, and the last one may lose its low bits. So a smaller key
// means a smaller entry, while equal keys mean equal entries only if the codec is exact().
class KeyCodec {
public:
    // For the entries of `range` and no others. Keys are below 2^bits.
    static KeyCodec for_range(const Modes &modes, Range range, int bits);

    // For any entry of `modes`, fitted to the first `count` entries of `sample`, which saves a pass
    // over the data. An entry within the sample's bounds has an odd key. Any other has the even key
    // between its neighbours. Keys are at most 2^bits.
    static KeyCodec for_sample(const Modes &sample, size_t count, int bits);

    bool exact() const { return exact_; }
    // Whether all the entries that it was fitted to are equal.
    bool constant() const { return exact_ && key_count_ == 1; }

    // For a codec from for_range: tagged[i] = key << tag_bits | (first_tag + i).
    void encode_tagged(const Modes &modes, Range range, int tag_bits, uint64_t first_tag,
                       uint64_t *tagged) const;

    // For a codec from for_sample.
    void encode_any(const Modes &modes, Range range, uint64_t *keys) const;
    uint64_t largest_key() const { return 2 * key_count_; }

private:
    struct Place {
        size_t mode;
        uint64_t radix;
        Digit digit;
    };

    KeyCodec(const Modes &modes, Range range, int bits, bool keep_constant_modes);
    uint64_t key_outside_bounds(const Modes &modes, size_t entry) const;

    // Adds key << shift to each of a batch. Returns whether it marked any as outside the bounds.
    bool add_keys(const Modes &modes, Range batch, int shift, uint64_t *keys) const;

    std::array<Place, SYLVITE_COO_MAX_RANK> places_;
    size_t place_count_ = 0;
    uint64_t key_count_ = 1;
    bool exact_ = true;
};

}  // namespace sylvite::internal::coo
