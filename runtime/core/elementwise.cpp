#include "core/elementwise.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/arithmetic.h"
#include "core/packing.h"

namespace sylvite::internal {
namespace {

constexpr int kMostOperands = 3;
constexpr int64_t kTileElements = 512;
constexpr int64_t kLongestRun = int64_t{1} << 24;
constexpr int64_t kCacheLine = 64;

class ElementMapper {
public:
    ElementMapper(std::initializer_list<const Tensor *> operands, RunFunction run)
        : nest_(nest_over(operands)), run_(run) {
        fold(nest_);
        if (nest_.loops.empty()) {
            nest_.loops.push_back(kUnitLoop);
        }
        for (const Tensor *tensor : operands) {
            const int operand = operand_count_++;
            size_[operand] = tensor->element_size();
            const bool in_place = operand > 0 && nest_.origin[operand] == nest_.origin[0];
            staged_[operand] = in_place || row().stride[operand] != size_[operand];
            any_staged_ |= staged_[operand];
        }
    }

    // Elements are numbered in the order of the folded loops.
    void map(int64_t begin, int64_t end) const {
        Tile tile;
        const int64_t length = row().extent;
        const bool one_row = nest_.loops.size() == 1;
        const int64_t first_row = one_row ? 0 : begin / length;
        int64_t row_start = first_row * length;
        for_each_iteration(nest_.loops, 1, nest_.origin, first_row,
                           one_row ? 1 : ceil_div(end, length), [&](const Pointers &at) {
                               const int64_t from = std::max<int64_t>(begin - row_start, 0);
                               const int64_t to = std::min(end - row_start, length);
                               map_row(advanced(at, row(), from), to - from, tile);
                               row_start += length;
                           });
        flush(tile);
    }

private:
    // Short rows gather here until they make a run worth a kernel call.
    struct Tile {
        struct Row {
            char *out;
            int64_t count;
        };
        alignas(kCacheLine) std::array<std::array<char, kTileElements * 8>, kMostOperands> data;
        FixedVector<Row, kTileElements / 2> rows;
        int64_t count = 0;
    };

    [[nodiscard]] const Loop &row() const { return nest_.loops[0]; }

    void map_row(Pointers at, int64_t count, Tile &tile) const {
        const int64_t longest = any_staged_ ? kTileElements : kLongestRun;
        if (count >= kShortestRun) {
            flush(tile);
        }
        while (count >= kShortestRun) {
            const int64_t length = std::min(count, longest);
            if (any_staged_) {
                run_staged(at, length, tile);
            } else {
                run_direct(at, length);
            }
            at = advanced(at, row(), length);
            count -= length;
        }
        if (count > 0) {
            gather(at, count, tile);
        }
    }

    // Stores that straddle cache lines cost double, so a long run does its first elements apart and
    // then restarts, overlapping them, at the output's first line boundary.
    void run_direct(Pointers at, int64_t count) const {
        const auto gap = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(at[0]) % kCacheLine);
        if (gap != 0 && count >= int64_t{16} * kShortestRun) {
            run_(kShortestRun, at);
            at = advanced(at, row(), gap / size_[0]);
            count -= gap / size_[0];
        }
        run_(static_cast<int32_t>(count), at);
    }

    void run_staged(const Pointers &at, int64_t count, Tile &tile) const {
        Pointers dense = at;
        for (int operand = 0; operand < operand_count_; ++operand) {
            if (staged_[operand]) {
                dense[operand] = tile.data[operand].data();
                if (operand > 0) {
                    pack(operand, dense[operand], at[operand], row().stride[operand], count);
                }
            }
        }
        run_(static_cast<int32_t>(count), dense);
        if (staged_[0]) {
            unpack(at[0], dense[0], count);
        }
    }

    void gather(const Pointers &at, int64_t count, Tile &tile) const {
        if (tile.count + count > kTileElements || tile.rows.size() == kTileElements / 2) {
            flush(tile);
        }
        for (int operand = 1; operand < operand_count_; ++operand) {
            pack(operand, &tile.data[operand][tile.count * size_[operand]], at[operand],
                 row().stride[operand], count);
        }
        tile.rows.push_back({at[0], count});
        tile.count += count;
    }

    void flush(Tile &tile) const {
        if (tile.count == 0) {
            return;
        }
        Pointers dense{};
        for (int operand = 0; operand < operand_count_; ++operand) {
            dense[operand] = tile.data[operand].data();
            if (operand > 0 && tile.count < kShortestRun) {
                pack(operand, dense[operand] + (tile.count * size_[operand]), dense[operand], 0,
                     kShortestRun - tile.count);
            }
        }
        run_(static_cast<int32_t>(std::max<int64_t>(tile.count, kShortestRun)), dense);
        const char *results = dense[0];
        for (const Tile::Row &gathered : tile.rows) {
            unpack(gathered.out, results, gathered.count);
            results += gathered.count * size_[0];
        }
        tile.rows.truncate(0);
        tile.count = 0;
    }

    void pack(int operand, char *to, const char *from, int64_t stride, int64_t count) const {
        copy_strided(to, size_[operand], from, stride, count, size_[operand]);
    }

    void unpack(char *out, const char *results, int64_t count) const {
        copy_strided(out, row().stride[0], results, size_[0], count, size_[0]);
    }

    LoopNest nest_;
    RunFunction run_;
    int operand_count_ = 0;
    std::array<int, kMostOperands> size_{};
    std::array<bool, kMostOperands> staged_{};
    bool any_staged_ = false;
};

// Up to kShortestRun elements in one order need no plan. An input may also be a single element.
bool map_if_tiny(std::initializer_list<const Tensor *> operands, RunFunction run) {
    const Tensor &out = **operands.begin();
    const int64_t count = out.count();
    const auto is_in_order = [count](const Tensor *tensor) {
        return tensor->is_row_major() && (tensor->count() == count || tensor->count() == 1);
    };
    if (count > kShortestRun || !std::all_of(operands.begin(), operands.end(), is_in_order)) {
        return false;
    }
    alignas(kCacheLine) std::array<std::array<char, kShortestRun * 8>, kMostOperands> runs;
    Pointers dense{runs[0].data()};
    for (size_t operand = 1; operand < operands.size(); ++operand) {
        const Tensor &input = *operands.begin()[operand];
        const int size = input.element_size();
        dense[operand] = runs[operand].data();
        copy_strided(dense[operand], size, input.data(), 0, kShortestRun, size);
        std::memcpy(dense[operand], input.data(), input.end_offset());
    }
    run(kShortestRun, dense);
    std::memcpy(out.data(), dense[0], out.end_offset());
    return true;
}

}  // namespace

void map_elements(Call &call, std::initializer_list<const Tensor *> operands, int64_t element_cost,
                  RunFunction run) {
    if (map_if_tiny(operands, run)) {
        return;
    }
    const ElementMapper mapper(operands, run);
    const int64_t count = (*operands.begin())->count();
    call.parallel_ranges(ceil_div(count, kTileElements), kTileElements * element_cost,
                         [&](int64_t begin, int64_t end) {
                             mapper.map(begin * kTileElements,
                                        std::min(end * kTileElements, count));
                         });
}

}  // namespace sylvite::internal
