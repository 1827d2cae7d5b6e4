// Sorts a few vectors of keys in registers. quicksort.h describes the `Lanes` parameter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace sylvite::internal::coo {

// Batcher's odd-even merge sort, as a list of comparators.
template <size_t Inputs> struct OddEvenNetwork {
    size_t low[Inputs * Inputs] = {};
    size_t high[Inputs * Inputs] = {};
    size_t size = 0;

    constexpr OddEvenNetwork() {
        for (size_t run = 1; run < Inputs; run *= 2) {
            for (size_t gap = run; gap >= 1; gap /= 2) {
                for (size_t i = gap % run; i + gap < Inputs; ++i) {
                    const bool starts_pair = (i - gap % run) / gap % 2 == 0;
                    if (starts_pair && i / (2 * run) == (i + gap) / (2 * run)) {
                        low[size] = i;
                        high[size++] = i + gap;
                    }
                }
            }
        }
    }
};

// The keys form a matrix with a vector for each row, ordered down one column and then the next.
// In that order most comparisons are between whole rows and need no shuffle: the columns are sorted
// side by side, then merged in pairs by bitonic merges, and the matrix is transposed as it is
// stored.
template <class Lanes, size_t Rows> class SortingNetwork {
public:
    static constexpr size_t kCapacity = Rows * Lanes::kCount;

    // Reads and writes kCapacity keys, of which the first `count` matter.
    [[gnu::flatten, gnu::noinline]] static void sort(const uint64_t *input, size_t count,
                                                     uint64_t *sorted) {
        Matrix rows;
#pragma GCC unroll 16
        for (size_t r = 0; r < Rows; ++r) {
            rows[r] = Lanes::load_padded(input, r * kColumns, count);
        }
        sort_columns(rows, std::make_index_sequence<kColumnNetwork.size>{});
        merge_columns<2>(rows);
        transpose_squares<kColumns / 2>(rows);
#pragma GCC unroll 16
        for (size_t r = 0; r < Rows; ++r) {
            Lanes::store(sorted + r % kColumns * Rows + r / kColumns * kColumns, rows[r]);
        }
    }

private:
    using Vector = typename Lanes::Vector;
    using Matrix = Vector[Rows];
    static constexpr size_t kColumns = Lanes::kCount;
    static constexpr OddEvenNetwork<Rows> kColumnNetwork{};
    static_assert(Rows % kColumns == 0 && Rows <= 16);

    template <size_t... Comparator>
    static void sort_columns(Matrix &rows, std::index_sequence<Comparator...> /*unused*/) {
        (Lanes::order(rows[kColumnNetwork.low[Comparator]], rows[kColumnNetwork.high[Comparator]]),
         ...);
    }

    // Given sorted groups of Group / 2 columns, sorts groups of Group, and so on up to all of them.
    template <size_t Group> static void merge_columns(Matrix &rows) {
        if constexpr (Group <= kColumns) {
#pragma GCC unroll 8
            for (size_t r = 0; r < Rows / 2; ++r) {
                // Each key meets its mirror image in the group, which leaves two bitonic halves.
                Vector low = rows[r];
                Vector high = Lanes::template flip<Group - 1>(rows[Rows - 1 - r]);
                Lanes::order(low, high);
                rows[r] = Lanes::template blend<Group / 2>(low, high);
                rows[Rows - 1 - r] =
                    Lanes::template flip<Group - 1>(Lanes::template blend<Group / 2>(high, low));
                order_columns<Group / 4>(rows[r], rows[Rows - 1 - r]);
            }
            order_rows<Rows / 2>(rows);
            merge_columns<Group * 2>(rows);
        }
    }

    // The bitonic steps between columns `Distance` apart and nearer, for two rows at once.
    template <size_t Distance> static void order_columns(Vector &first, Vector &second) {
        if constexpr (Distance >= 1) {
            Lanes::template transpose<Distance>(first, second);
            Lanes::order(first, second);
            Lanes::template transpose<Distance>(first, second);
            order_columns<Distance / 2>(first, second);
        }
    }

    template <size_t Distance> static void order_rows(Matrix &rows) {
        if constexpr (Distance >= 1) {
#pragma GCC unroll 16
            for (size_t r = 0; r < Rows; ++r) {
                if ((r & Distance) == 0) {
                    Lanes::order(rows[r], rows[r | Distance]);
                }
            }
            order_rows<Distance / 2>(rows);
        }
    }

    template <size_t Distance> static void transpose_squares(Matrix &rows) {
        if constexpr (Distance >= 1) {
#pragma GCC unroll 16
            for (size_t r = 0; r < Rows; ++r) {
                if ((r & Distance) == 0) {
                    Lanes::template transpose<Distance>(rows[r], rows[r | Distance]);
                }
            }
            transpose_squares<Distance / 2>(rows);
        }
    }
};

}  // namespace sylvite::internal::coo
