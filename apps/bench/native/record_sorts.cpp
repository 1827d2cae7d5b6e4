// Comparison sorts of COO entries that are already laid out as records.
#include <ips4o.hpp>

#include <algorithm>
#include <cstdint>

namespace {

template <int Rank> struct Record {
    int64_t indices[Rank];
    float value;

    bool operator<(const Record &other) const {
        for (int mode = 0; mode < Rank - 1; ++mode) {
            if (indices[mode] != other.indices[mode]) {
                return indices[mode] < other.indices[mode];
            }
        }
        return indices[Rank - 1] < other.indices[Rank - 1];
    }
};

template <class Sort> int32_t sort_records(void *records, int64_t count, int64_t rank, Sort sort) {
    const auto sort_from = [&](auto *first) { sort(first, first + count); };
    switch (rank) {
    case 2: sort_from(static_cast<Record<2> *>(records)); return 0;
    case 3: sort_from(static_cast<Record<3> *>(records)); return 0;
    case 5: sort_from(static_cast<Record<5> *>(records)); return 0;
    default: return 1;
    }
}

}  // namespace

extern "C" int32_t bench_ips4o(void *records, int64_t count, int64_t rank, int64_t threads) {
    return sort_records(records, count, rank, [threads](auto *first, auto *last) {
        ips4o::parallel::sort(first, last, std::less<>(), static_cast<int>(threads));
    });
}

extern "C" int32_t bench_std_sort(void *records, int64_t count, int64_t rank, int64_t /*threads*/) {
    return sort_records(records, count, rank,
                        [](auto *first, auto *last) { std::sort(first, last); });
}
