// The pivots of a many-way partition, and the search that finds an entry's bucket among them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "coo/job.h"
#include "coo/key_codec.h"

namespace sylvite::internal::coo {

size_t sample_workspace_bytes(size_t samples, size_t mode_count);

class Splitters {
public:
    // Takes evenly spaced keys from a sorted random sample of the range. A key that comes up twice
    // gets a bucket to itself, so that many equal entries are set aside in one pass.
    Splitters(const Job &job, Range range, const PartitionShape &shape, const Workspace &workspace);

    size_t bucket_count() const { return bucket_count_; }

    // Finds the buckets of up to kBatch entries. `buckets` has room for kBatch.
    void classify(const Modes &modes, Range batch, uint32_t *buckets) const;

private:
    static KeyCodec draw_sample(const Job &job, Range range, size_t samples,
                                const Workspace &workspace);
    void build_index();

    KeyCodec codec_;
    // An entry's bucket is the number of these that its key reaches. Padded for the search.
    std::vector<uint64_t> keys_;
    size_t bucket_count_ = 0;
    // The first bucket for each value of a key's high bits. For evenly spread keys that leaves one
    // or two steps of binary search, and for any keys no more than there would have been.
    std::vector<uint16_t> first_bucket_;
    int index_shift_ = 0;
    uint32_t first_step_ = 0;
};

}  // namespace sylvite::internal::coo
