#include "coo/plan.h"

#include <algorithm>

#include "coo/leaf.h"
#include "coo/splitters.h"

namespace sylvite::internal::coo {
namespace {

// Room for a splitter at the start and at the end of a run of equal entries, whatever the sample.
constexpr size_t kMinBuckets = 4;
// Fewer would leave too many entries outside the sample's bounds, where keys are slow to make.
constexpr size_t kMinSamples = 256;

}  // namespace

size_t side_budget(const Tuning &tuning, size_t entries, size_t entry_bytes) {
    const size_t workspace = side_tuning(tuning).workspace_floor_bytes;
    return std::max(entries / 1000 * entry_bytes * tuning.side_per_mille,
                    tuning.workspace_floor_bytes + workspace) -
           workspace;
}

Tuning side_tuning(Tuning tuning) {
    tuning.workspace_floor_bytes = 2 * tuning.min_workspace_bytes;
    tuning.max_leaf_entries = std::min(tuning.max_leaf_entries, 2 * tuning.ideal_leaf_entries);
    tuning.max_threads_for_strays = tuning.max_threads_for_wide = 0;
    return tuning;
}

Plan::Plan(const Tuning &tuning, size_t entries, const Table &table, size_t mode_count, int threads)
    : tuning_(tuning), entry_bytes_(entry_bytes(table)), mode_count_(mode_count), threads_(threads),
      workspace_bytes_(leaf_workspace_bytes(std::min(entries, tuning.max_leaf_entries))),
      leaf_entries_(entries),
      max_levels_(tuning.levels_per_bit * (static_cast<size_t>(bit_width(entries)) + mode_count)) {
    if (entries <= tuning.max_leaf_entries) {
        threads_ = 1;
        return;
    }
    tuning_.min_block_bytes =
        std::max(tuning.min_block_bytes, table.size() * tuning.min_block_bytes_per_plane);
    tuning_.max_block_bytes = std::max(tuning.max_block_bytes, 2 * tuning_.min_block_bytes);
    const size_t budget = std::max(entries / 100 * entry_bytes_ * tuning.workspace_percent,
                                   tuning.workspace_floor_bytes);
    const auto busy_threads = static_cast<size_t>(threads_for(entries));
    const size_t workspaces =
        std::clamp<size_t>(budget / tuning.min_workspace_bytes, 1, busy_threads);
    threads_ = static_cast<int>(workspaces);
    workspace_bytes_ = std::max({std::min(budget / workspaces, tuning.max_workspace_bytes),
                                 (kMinBuckets + kSpareBlocks) * entry_bytes_,
                                 sample_workspace_bytes(kMinSamples, mode_count)});
    leaf_entries_ = tuning.max_leaf_entries;
    while (leaf_workspace_bytes(leaf_entries_) > workspace_bytes_) {
        leaf_entries_ -= leaf_entries_ / 8;
    }
}

int Plan::threads_for(size_t entries) const {
    return static_cast<int>(std::clamp<size_t>(entries / tuning_.min_entries_per_thread, 1,
                                               static_cast<size_t>(threads_)));
}

size_t Plan::block_entries_for(size_t buckets) const {
    const size_t bytes =
        std::min(workspace_bytes_ / (buckets + kSpareBlocks), tuning_.max_block_bytes);
    return size_t{1} << bit_width(bytes / entry_bytes_ / 2);
}

PartitionShape Plan::partition_shape(size_t entries) const {
    const auto fits = [&](size_t buckets) {
        const size_t block_bytes = block_entries_for(buckets) * entry_bytes_;
        return block_bytes >= tuning_.min_block_bytes &&
               block_bytes * (buckets + kSpareBlocks) <= workspace_bytes_;
    };
    // Buckets vary in size, and one that outgrows a leaf costs another partition.
    const size_t leaf =
        std::max<size_t>(std::min(tuning_.ideal_leaf_entries, leaf_entries_ / 2), 1);
    size_t buckets = kMinBuckets;
    while (buckets < tuning_.max_buckets && buckets * leaf < entries && fits(buckets * 2)) {
        buckets *= 2;
    }
    // If another level is needed anyway, longer blocks are worth more than smaller buckets.
    if (entries / buckets > leaf_entries_) {
        while (buckets > kMinBuckets && buckets / 2 * (buckets / 2) * leaf / 4 > entries) {
            buckets /= 2;
        }
    }
    size_t samples = std::max(buckets * tuning_.samples_per_bucket, kMinSamples);
    while (sample_workspace_bytes(samples, mode_count_) > workspace_bytes_) {
        samples -= samples / 8;
    }
    return {buckets, block_entries_for(buckets), samples};
}

}  // namespace sylvite::internal::coo
