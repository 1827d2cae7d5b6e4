// A partition about one pivot would carry every entry through memory ten times before its range
// fitted the cache. This one uses up to 1023 pivots and carries it twice, in the manner of IPS4o
// (Axtmann, Witt, Ferizovic and Sanders). The range is seen as a row of slots of one block each.
//
//  1. Collect. Each thread reads its stripe into a block for each bucket, and writes every block
//     that fills back over the part of the stripe that it has already read.
//  2. Address. The counts give each bucket's place, and so each written block's slot.
//  3. Permute. Threads carry blocks along the chains of that permutation.
//  4. Mend. Buckets do not begin on slot boundaries, and the unfilled blocks are still to be
//  placed.
//
// Steps 1 to 3 keep the order of each bucket's entries. A stable partition pays one more pass in
// step 4 to keep it there too.
#include "coo/partition.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <thread>
#include <utility>

#include "coo/splitters.h"
#include "core/interruption.h"

namespace sylvite::internal::coo {
namespace {

// What a slot holds. Otherwise it is its block's bucket, and from step 2 on its block's target
// slot.
constexpr size_t kNothingToMove = std::numeric_limits<size_t>::max();
constexpr size_t kBeingRead = kNothingToMove - 1;

// One thread's blocks.
struct Collector {
    Table blocks;
    // For each bucket: where in `blocks` its next entry goes, and how many blocks it has filled.
    std::vector<uint32_t> cursors;
    std::vector<size_t> filled;
    // The first entry of each block that no bucket is using.
    std::array<uint32_t, kSpareBlocks> spares{};
    Range written_slots;
    size_t saved_slot = kNothingToMove;  // Whose block is in the first spare, in step 4.
};

class Partition {
public:
    Partition(const Job &job, Range range, const Team &team, const Workspace *workspaces)
        : job_(job), range_(range), team_(team), shape_(job.plan.partition_shape(range.count)),
          block_(shape_.block_entries), splitters_(job, range, shape_, workspaces[0]),
          slots_(range.count / block_), collectors_(team.size()),
          buckets_(splitters_.bucket_count()), entries_in_blocks_(buckets_.size()) {
        for (size_t member = 0; member < team.size(); ++member) {
            prepare(collectors_[member], workspaces[member]);
        }
    }

    std::vector<Range> run() && {
        team_.run([&](size_t member) { collect(member); });
        if (is_interrupted()) {
            put_back_unfilled();
            stop_if_interrupted();
        }
        place_buckets();
        team_.run([&](size_t member) { address(collectors_[member]); });
        team_.run([&](size_t member) { permute(collectors_[member]); });
        if (job_.stable) {
            team_.run([&](size_t member) { save_first_block(member); });
            team_.run([&](size_t member) { mend_in_order(member); });
        } else {
            align_buckets();
            team_.run([&](size_t member) { place_unfilled(buckets_of(member)); });
        }
        return std::move(buckets_);
    }

private:
    Range slot_entries(size_t slot) const { return {range_.begin + slot * block_, block_}; }
    size_t slot_of(size_t entry) const { return (entry - range_.begin) / block_; }
    Range buckets_of(size_t member) const { return team_.share({0, buckets_.size()}, member); }

    Range unfilled_block(const Collector &collector, size_t bucket) const {
        const size_t count = collector.cursors[bucket] & (block_ - 1);
        return {collector.cursors[bucket] - count, count};
    }

    void prepare(Collector &collector, const Workspace &workspace) const {
        collector.blocks =
            dense_table(job_.table, (buckets_.size() + kSpareBlocks) * block_, workspace.bytes());
        collector.cursors.resize(buckets_.size());
        collector.filled.resize(buckets_.size());
        size_t next_block = 0;
        for (uint32_t &cursor : collector.cursors) {
            cursor = static_cast<uint32_t>(block_ * next_block++);
        }
        for (uint32_t &spare : collector.spares) {
            spare = static_cast<uint32_t>(block_ * next_block++);
        }
    }

    void collect(size_t member) {
        Collector &collector = collectors_[member];
        const Range slots = team_.share({0, slots_.size()}, member);
        const bool last = member + 1 == team_.size();
        const size_t end = last ? range_.end() : slot_entries(slots.end()).begin;
        collector.written_slots = {slots.begin, 0};
        std::array<uint32_t, kBatch> buckets;
        const size_t batches_per_poll = entries_per_poll(job_.table) / kBatch + 1;
        size_t batches = 0;
        for (size_t at = slot_entries(slots.begin).begin; at < end; at += buckets.size()) {
            if (++batches % batches_per_poll == 0 && is_interrupted()) {
                return;
            }
            const Range batch{at, std::min(buckets.size(), end - at)};
            splitters_.classify(job_.modes, batch, buckets.data());
            for (size_t done = 0; done < batch.count;) {
                done +=
                    distribute(collector, {at + done, batch.count - done}, buckets.data() + done);
            }
        }
        for (size_t slot = collector.written_slots.end(); slot < slots.end(); ++slot) {
            slots_[slot].store(kNothingToMove, std::memory_order_relaxed);
        }
    }

    // Wherever step 1 has stopped, the unfilled blocks fit the gap after the written ones.
    void put_back_unfilled() {
        for (const Collector &collector : collectors_) {
            size_t at = slot_entries(collector.written_slots.end()).begin;
            for (size_t b = 0; b < buckets_.size(); ++b) {
                const Range unfilled = unfilled_block(collector, b);
                copy_entries(job_.table, at, collector.blocks, unfilled);
                at += unfilled.count;
            }
        }
    }

    // Moves entries into their buckets' blocks until the spare blocks run out, and returns how
    // many. A bucket that fills its block goes on in a spare, so that each plane can move in one
    // tight loop.
    size_t distribute(Collector &collector, Range batch, const uint32_t *buckets) {
        std::array<uint32_t, kBatch> targets;
        std::array<uint32_t, kSpareBlocks> full_buckets;
        uint32_t *const cursors = collector.cursors.data();
        const auto block = static_cast<uint32_t>(block_);
        size_t full = 0;
        size_t taken = 0;
        while (taken < batch.count) {
            const uint32_t bucket = buckets[taken];
            const uint32_t target = cursors[bucket];
            targets[taken++] = target;
            cursors[bucket] = target + 1;
            if (__builtin_expect(((target + 1) & (block - 1)) == 0, 0)) {
                cursors[bucket] = collector.spares[full];
                collector.spares[full] = target + 1 - block;
                full_buckets[full++] = bucket;
                if (full == kSpareBlocks) {
                    break;
                }
            }
        }
        for (size_t p = 0; p < job_.table.size(); ++p) {
            scatter(collector.blocks[p], targets.data(), job_.table[p].from(batch.begin), taken);
        }
        for (size_t f = 0; f < full; ++f) {
            const size_t slot = collector.written_slots.begin + collector.written_slots.count++;
            copy_entries(job_.table, slot_entries(slot).begin, collector.blocks,
                         {collector.spares[f], block_});
            slots_[slot].store(full_buckets[f], std::memory_order_relaxed);
            ++collector.filled[full_buckets[f]];
        }
        return taken;
    }

    // A bucket's blocks go to the slots from the one in which it begins, so they end no later than
    // the slot in which the next begins. Turns each `filled` into the first slot for those blocks.
    void place_buckets() {
        size_t begin = range_.begin;
        for (size_t b = 0; b < buckets_.size(); ++b) {
            const size_t first_slot = slot_of(begin);
            size_t blocks = 0;
            size_t unfilled = 0;
            for (Collector &collector : collectors_) {
                blocks += std::exchange(collector.filled[b], first_slot + blocks);
                unfilled += unfilled_block(collector, b).count;
            }
            entries_in_blocks_[b] = blocks * block_;
            buckets_[b] = {begin, blocks * block_ + unfilled};
            begin = buckets_[b].end();
        }
    }

    void address(Collector &collector) {
        for (size_t slot = collector.written_slots.begin; slot < collector.written_slots.end();
             ++slot) {
            const size_t target = collector.filled[slots_[slot].load(std::memory_order_relaxed)]++;
            slots_[slot].store(target == slot ? kNothingToMove : target, std::memory_order_relaxed);
        }
    }

    void permute(const Collector &collector) {
        for (size_t slot = collector.written_slots.begin; slot < collector.written_slots.end();
             ++slot) {
            size_t target = slots_[slot].load(std::memory_order_relaxed);
            if (target >= kBeingRead || !slots_[slot].compare_exchange_strong(target, kBeingRead)) {
                continue;
            }
            copy_entries(collector.blocks, collector.spares[0], job_.table, slot_entries(slot));
            slots_[slot].store(kNothingToMove, std::memory_order_release);
            follow_chain(collector, target);
        }
    }

    // Puts the block held in the first spare into its slot, then the block that was there into its
    // own, and so on until a slot is free. Each slot is the target of one block, so has one writer.
    void follow_chain(const Collector &collector, size_t slot) {
        size_t held = collector.spares[0];
        size_t displaced = collector.spares[1];
        size_t ahead = prefetch_slot(prefetch_slot(slot));
        while (slot != kNothingToMove) {
            ahead = prefetch_slot(ahead);
            const size_t next = claim(slot);
            if (next != kNothingToMove) {
                copy_entries(collector.blocks, displaced, job_.table, slot_entries(slot));
            }
            copy_entries(job_.table, slot_entries(slot).begin, collector.blocks, {held, block_});
            std::swap(held, displaced);
            slot = next;
        }
    }

    // Returns the slot after it in the chain, which is only a hint.
    size_t prefetch_slot(size_t slot) const {
        if (slot >= kBeingRead) {
            return slot;
        }
        prefetch_entries(job_.table, slot_entries(slot));
        const size_t next = slots_[slot].load(std::memory_order_relaxed);
        if (next < kBeingRead) {
            __builtin_prefetch(&slots_[next]);
        }
        return next;
    }

    // Takes over the slot's block and returns its target, or kNothingToMove if the slot is free.
    size_t claim(size_t slot) {
        for (;;) {
            size_t target = slots_[slot].load(std::memory_order_acquire);
            if (target == kNothingToMove) {
                return target;
            }
            if (target == kBeingRead) {
                // The reader is running and is copying one block, so this ends under any thread
                // pool.
                std::this_thread::yield();
            } else if (slots_[slot].compare_exchange_strong(target, kNothingToMove)) {
                return target;
            }
        }
    }

    // Moves the part of each bucket's first block that lies before the bucket to the end of its
    // last block. The next bucket's first block may be lying there, hence the order.
    void align_buckets() {
        for (size_t b = buckets_.size(); b-- > 0;) {
            if (entries_in_blocks_[b] == 0) {
                continue;
            }
            const size_t first = slot_entries(slot_of(buckets_[b].begin)).begin;
            copy_entries(job_.table, first + entries_in_blocks_[b], job_.table,
                         {first, buckets_[b].begin - first});
        }
    }

    void place_unfilled(Range buckets) {
        for (size_t b = buckets.begin; b < buckets.end(); ++b) {
            size_t at = buckets_[b].begin + entries_in_blocks_[b];
            for (const Collector &collector : collectors_) {
                const Range unfilled = unfilled_block(collector, b);
                copy_entries(job_.table, at, collector.blocks, unfilled);
                at += unfilled.count;
            }
        }
    }

    // Of a member's blocks only the first can begin among the buckets of the member before.
    void save_first_block(size_t member) {
        Collector &own = collectors_[member];
        for (size_t b = buckets_of(member).begin; b < buckets_of(member).end(); ++b) {
            if (entries_in_blocks_[b] > 0) {
                own.saved_slot = slot_of(buckets_[b].begin);
                copy_entries(own.blocks, own.spares[0], job_.table, slot_entries(own.saved_slot));
                return;
            }
        }
    }

    // Puts each collector's unfilled block after its full ones. Every block moves towards the end,
    // so the last goes first. Step 2 has left each `filled` at the slot after those blocks.
    void mend_in_order(size_t member) {
        const Collector &own = collectors_[member];
        for (size_t b = buckets_of(member).end(); b-- > buckets_of(member).begin;) {
            size_t at = buckets_[b].end();
            for (size_t c = collectors_.size(); c-- > 0;) {
                const Range unfilled = unfilled_block(collectors_[c], b);
                at -= unfilled.count;
                copy_entries(job_.table, at, collectors_[c].blocks, unfilled);

                const size_t first =
                    c == 0 ? slot_of(buckets_[b].begin) : collectors_[c - 1].filled[b];
                const size_t count = (collectors_[c].filled[b] - first) * block_;
                const size_t saved = count > 0 && first == own.saved_slot ? block_ : 0;
                at -= count;
                move_entries(job_.table, at + saved,
                             {slot_entries(first).begin + saved, count - saved});
                copy_entries(job_.table, at, own.blocks, {own.spares[0], saved});
            }
        }
    }

    const Job &job_;
    Range range_;
    const Team &team_;
    PartitionShape shape_;
    size_t block_;
    Splitters splitters_;
    std::vector<std::atomic<size_t>> slots_;
    std::vector<Collector> collectors_;
    std::vector<Range> buckets_;
    std::vector<size_t> entries_in_blocks_;
};

}  // namespace

std::vector<Range> partition(const Job &job, Range range, const Team &team,
                             const Workspace *workspaces) {
    return Partition(job, range, team, workspaces).run();
}

}  // namespace sylvite::internal::coo
