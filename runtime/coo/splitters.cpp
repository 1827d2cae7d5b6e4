#include "coo/splitters.h"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

namespace sylvite::internal::coo {
namespace {

// The workspace holds the three key arrays, and after them a column of ordinals for each mode.
Modes sample_columns(const Job &job, size_t samples, const Workspace &workspace) {
    constexpr size_t kWidth = sizeof(int64_t);
    std::byte *const memory = workspace.bytes() + 3 * key_array_bytes(samples);
    Modes sample(job.modes.isa);
    for (size_t m = 0; m < job.modes.count; ++m) {
        sample.append(signed_mode({memory + m * samples * kWidth, kWidth, kWidth}));
    }
    return sample;
}

}  // namespace

size_t sample_workspace_bytes(size_t samples, size_t mode_count) {
    return 3 * key_array_bytes(samples) + samples * mode_count * sizeof(int64_t);
}

KeyCodec Splitters::draw_sample(const Job &job, Range range, size_t samples,
                                const Workspace &workspace) {
    const Modes sample = sample_columns(job, samples, workspace);
    // Knuth's 64-bit generator, seeded so that a sort can be repeated. Its high bits are the good
    // ones.
    std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> random(
        range.begin + range.count);
    for (size_t i = 0; i < samples; ++i) {
        const size_t entry = range.begin + static_cast<size_t>((random() >> 16) % range.count);
        for (size_t m = 0; m < sample.count; ++m) {
            store(ordinal_at(job.modes.columns[m], entry), sample.columns[m].at(i));
        }
    }
    return KeyCodec::for_sample(sample, samples, kKeyBits - bit_width(samples));
}

Splitters::Splitters(const Job &job, Range range, const PartitionShape &shape,
                     const Workspace &workspace)
    : codec_(draw_sample(job, range, shape.samples, workspace)) {
    const KeyArrays sample = key_arrays(workspace.bytes(), shape.samples);
    codec_.encode_any(sample_columns(job, shape.samples, workspace), {0, shape.samples},
                      sample.input);
    const int tag_bits = bit_width(shape.samples);
    for (size_t i = 0; i < shape.samples; ++i) {
        sample.input[i] = kKeyMarker | sample.input[i] << tag_bits | i;
    }
    job.sort_keys(sample, shape.samples);

    keys_.reserve(3 * shape.buckets);
    for (size_t b = 1; b < shape.buckets; ++b) {
        const uint64_t key =
            (sample.sorted[b * shape.samples / shape.buckets] - kKeyMarker) >> tag_bits;
        if (keys_.empty() || key > keys_.back()) {
            keys_.push_back(key);
        } else if (key == keys_.back()) {
            keys_.push_back(key + 1);
        }
    }
    bucket_count_ = keys_.size() + 1;
    keys_.resize(3 * shape.buckets, std::numeric_limits<uint64_t>::max());
    build_index();
}

void Splitters::build_index() {
    constexpr int kExtraIndexBits = 3;
    const int index_bits = bit_width(bucket_count_ - 1) + kExtraIndexBits;
    index_shift_ = std::max(bit_width(codec_.largest_key()) - index_bits, 0);
    first_bucket_.resize(static_cast<size_t>(codec_.largest_key() >> index_shift_) + 1);
    size_t bucket = 0;
    size_t most_in_cell = 0;
    for (size_t cell = 0; cell < first_bucket_.size(); ++cell) {
        const size_t first = bucket;
        first_bucket_[cell] = static_cast<uint16_t>(first);
        while (keys_[bucket] >> index_shift_ == cell) {
            ++bucket;
        }
        most_in_cell = std::max(most_in_cell, bucket - first);
    }
    first_step_ = (uint32_t{1} << bit_width(most_in_cell)) / 2;
}

void Splitters::classify(const Modes &modes, Range batch, uint32_t *buckets) const {
    // Searches run side by side, because each step waits for a load.
    constexpr size_t kSearches = 4;
    std::array<uint64_t, kBatch + kSearches> keys;
    codec_.encode_any(modes, batch, keys.data());
    std::fill_n(keys.data() + batch.count, kSearches, 0);

    const uint64_t *const splitters = keys_.data();
    const uint16_t *const first_bucket = first_bucket_.data();
    const int index_shift = index_shift_;
    const size_t first_step = first_step_;
    for (size_t i = 0; i < batch.count; i += kSearches) {
        std::array<size_t, kSearches> found;
#pragma GCC unroll 4
        for (size_t s = 0; s < kSearches; ++s) {
            found[s] = first_bucket[keys[i + s] >> index_shift];
        }
        for (size_t step = first_step; step > 0; step /= 2) {
#pragma GCC unroll 4
            for (size_t s = 0; s < kSearches; ++s) {
                const size_t reached = keys[i + s] >= splitters[found[s] + step - 1] ? 1 : 0;
                found[s] += step & (0 - reached);
            }
        }
#pragma GCC unroll 4
        for (size_t s = 0; s < kSearches; ++s) {
            buckets[i + s] = static_cast<uint32_t>(found[s]);
        }
    }
}

}  // namespace sylvite::internal::coo
