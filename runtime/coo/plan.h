// How much memory and how many threads a sort uses, and the sizes that follow from them.
#pragma once

#include <cstddef>

#include "coo/table.h"

namespace sylvite::internal::coo {

// Every tunable of the sort. None changes a result, except the order of equal entries.
// Tests shrink them to reach every path with little data.
struct Tuning {
    // The workspaces together take this share of the entries' bytes, or the floor if that is more.
    // A partition's list of blocks adds at most a word for each `min_block_bytes`, which is 1.6%.
    size_t workspace_percent = 3;
    size_t workspace_floor_bytes = size_t{2} << 20;
    // One thread's workspace. Threads are left idle if they cannot have the minimum.
    size_t min_workspace_bytes = size_t{192} << 10;
    size_t max_workspace_bytes = size_t{1280} << 10;
    // Less work than this is not worth waking a thread.
    size_t min_entries_per_thread = 16384;

    // A range of up to this many entries is a leaf, and is sorted through its keys.
    size_t max_leaf_entries = 32768;
    // A partition aims for leaves of this size, which stay in the second-level cache.
    size_t ideal_leaf_entries = 4096;

    size_t max_buckets = 1024;  // a power of two
    size_t samples_per_bucket = 12;
    // Entries travel in blocks, which are long enough to hide the latency of memory.
    size_t min_block_bytes = 512;
    size_t min_block_bytes_per_plane = 64;
    size_t max_block_bytes = 4096;

    // Nearly sorted input and wide entries have quicker ways (strays.h, wide.h), if what those set
    // aside fits this share of the entries' bytes or the floor above. One thread moves the entries
    // there, so enough threads outrun them.
    size_t side_per_mille = 46;
    size_t min_entries_for_strays = 2048;
    int max_threads_for_strays = 7;
    size_t min_wide_plane_bytes = 48;  // on average
    int max_threads_for_wide = 3;

    // A range is heap sorted once it has been partitioned this many times for each bit of the
    // number of entries and for each mode. Only an adversary brings that about.
    size_t levels_per_bit = 2;
};

// The bytes that may be set aside, and the tuning for sorting them in the little that is left.
size_t side_budget(const Tuning &tuning, size_t entries, size_t entry_bytes);
Tuning side_tuning(Tuning tuning);

// Blocks that a workspace holds besides one for each bucket.
inline constexpr size_t kSpareBlocks = 16;

struct PartitionShape {
    size_t buckets;        // at most; at least 4
    size_t block_entries;  // a power of two
    size_t samples;
};

class Plan {
public:
    Plan(const Tuning &tuning, size_t entries, const Table &table, size_t mode_count, int threads);

    int threads() const { return threads_; }
    // How many of them a range of this size keeps busy.
    int threads_for(size_t entries) const;
    size_t workspace_bytes() const { return workspace_bytes_; }
    size_t leaf_entries() const { return leaf_entries_; }
    size_t max_levels() const { return max_levels_; }
    PartitionShape partition_shape(size_t entries) const;

private:
    size_t block_entries_for(size_t buckets) const;

    Tuning tuning_;
    size_t entry_bytes_;
    size_t mode_count_;
    int threads_;
    size_t workspace_bytes_;
    size_t leaf_entries_;
    size_t max_levels_;
};

}  // namespace sylvite::internal::coo
