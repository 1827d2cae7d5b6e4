// What the sort allocates, and what happens when it cannot. A program of its own, because it
// replaces operator new.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>

#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace {

std::atomic<size_t> bytes_in_use{0};
std::atomic<size_t> peak_bytes{0};
// Once this many more have succeeded, every allocation fails.
std::atomic<int64_t> allocations_left{INT64_MAX};

// Stands just before what the caller gets.
struct Header {
    void *block;
    size_t size;
};

void *allocate(size_t size, size_t alignment = alignof(std::max_align_t)) noexcept {
    size_t room = sizeof(Header) + alignment + size;
    void *block = allocations_left-- > 0 ? std::malloc(room) : nullptr;
    if (block == nullptr) {
        return nullptr;
    }
    void *memory = static_cast<Header *>(block) + 1;
    std::align(alignment, size, memory, room);
    static_cast<Header *>(memory)[-1] = {block, size};
    const size_t now = bytes_in_use += size;
    size_t peak = peak_bytes;
    while (now > peak && !peak_bytes.compare_exchange_weak(peak, now)) {
    }
    return memory;
}

void *or_throw(void *memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

[[gnu::noinline]] void release(void *memory) noexcept {
    if (memory != nullptr) {
        const Header header = static_cast<Header *>(memory)[-1];
        bytes_in_use -= header.size;
        std::free(header.block);
    }
}

}  // namespace

void *operator new(size_t size) { return or_throw(allocate(size)); }
void *operator new[](size_t size) { return or_throw(allocate(size)); }
void *operator new(size_t size, const std::nothrow_t &) noexcept { return allocate(size); }
void *operator new[](size_t size, const std::nothrow_t &) noexcept { return allocate(size); }
void *operator new[](size_t size, std::align_val_t alignment) {
    return or_throw(allocate(size, static_cast<size_t>(alignment)));
}
void operator delete(void *memory) noexcept { release(memory); }
void operator delete(void *memory, size_t) noexcept { release(memory); }
void operator delete[](void *memory) noexcept { release(memory); }
void operator delete[](void *memory, size_t) noexcept { release(memory); }
void operator delete[](void *memory, std::align_val_t) noexcept { release(memory); }

namespace sylvite::testing {
namespace {

// Entry i is (f(i), g(i), h(i)) with the value i, so its value shows whether it is whole.
class NumberedEntries {
public:
    explicit NumberedEntries(int64_t count) : indices_(3 * count), values_(count) {
        for (int64_t entry = 0; entry < count; ++entry) {
            values_[entry] = static_cast<uint32_t>(entry);
            for (int mode = 0; mode < 3; ++mode) {
                indices_[3 * entry + mode] = index(values_[entry], mode);
            }
        }
    }

    sylvite_status sort(sylvite_context *context, bool stable) {
        const auto count = static_cast<int64_t>(values_.size());
        const Tensor indices = view(indices_.data(), {count, 3});
        const Tensor values = view(values_.data(), {count});
        CooOptions options;
        options.stable = stable ? 1 : 0;
        return sylvite_coo_sort(context, &indices, &values, &options);
    }

    // Swaps one entry in a hundred with another.
    void displace() {
        Random random(1);
        for (size_t i = 0; i < values_.size() / 200; ++i) {
            const size_t a = random() % values_.size();
            const size_t b = random() % values_.size();
            std::swap(values_[a], values_[b]);
            std::swap_ranges(&indices_[3 * a], &indices_[3 * a] + 3, &indices_[3 * b]);
        }
    }

    [[nodiscard]] bool all_there() const {
        std::vector<bool> seen(values_.size());
        for (size_t at = 0; at < indices_.size(); ++at) {
            if (indices_[at] != index(values_[at / 3], static_cast<int>(at % 3))) {
                return false;
            }
            seen.at(values_[at / 3]) = true;
        }
        return std::find(seen.begin(), seen.end(), false) == seen.end();
    }

    [[nodiscard]] bool sorted() const {
        return coo_is_sorted(view(indices_.data(), {static_cast<int64_t>(values_.size()), 3}));
    }
    [[nodiscard]] size_t bytes() const { return indices_.size() * 8 + values_.size() * 4; }

private:
    // The first mode has two values that fill a key, so that each half is partitioned again.
    static int64_t index(uint32_t entry, int mode) {
        const uint64_t mixed = (uint64_t{entry} * (mode + 1) * 0x9E3779B97F4A7C15U) >> 40;
        return static_cast<int64_t>(mode == 0 ? mixed << 63 : mixed);
    }

    std::vector<int64_t> indices_;
    std::vector<uint32_t> values_;
};

TEST(CooMemory, LosesNoEntryWhicheverAllocationFails) {
    const NumberedEntries original(70'000);
    // With three threads, the first failures also keep the workers from starting.
    for (const int threads : {3, 1}) {
        const Context context = make_context(SYLVITE_ISA_BEST, threads);
        sylvite_status status = SYLVITE_OUT_OF_MEMORY;
        int64_t allowed = 0;
        for (; status == SYLVITE_OUT_OF_MEMORY; ++allowed) {
            NumberedEntries entries = original;
            allocations_left = allowed;
            status = entries.sort(context, /*stable=*/threads == 1);
            allocations_left = INT64_MAX;
            ASSERT_TRUE(entries.all_there()) << allowed;
            ASSERT_TRUE(status != SYLVITE_OK || entries.sorted());
        }
        EXPECT_EQ(status, SYLVITE_OK);
        EXPECT_GT(allowed, 20);
    }
}

TEST(CooMemory, LosesNoStrayWhicheverAllocationFails) {
    NumberedEntries original(20'000);
    ASSERT_EQ(original.sort(nullptr, /*stable=*/false), SYLVITE_OK);
    original.displace();
    sylvite_status status = SYLVITE_OUT_OF_MEMORY;
    for (int64_t allowed = 0; status != SYLVITE_OK; ++allowed) {
        NumberedEntries entries = original;
        allocations_left = allowed;
        status = entries.sort(nullptr, /*stable=*/true);
        allocations_left = INT64_MAX;
        ASSERT_TRUE(entries.all_there()) << allowed;
        ASSERT_TRUE(status == SYLVITE_OK ? entries.sorted() : status == SYLVITE_OUT_OF_MEMORY);
    }
}

TEST(CooMemory, NeedsUnderFivePercentMore) {
    for (const int threads : {1, 64}) {
        NumberedEntries entries(3'000'000);
        const Context context = make_context(SYLVITE_ISA_BEST, threads);
        const size_t before = peak_bytes = bytes_in_use.load();
        ASSERT_EQ(entries.sort(context, /*stable=*/threads == 1), SYLVITE_OK);
        entries.displace();
        ASSERT_EQ(entries.sort(context, /*stable=*/threads == 1), SYLVITE_OK);
        EXPECT_LE(peak_bytes - before, entries.bytes() / 20);
        EXPECT_TRUE(entries.all_there() && entries.sorted());
    }
}

}  // namespace
}  // namespace sylvite::testing
