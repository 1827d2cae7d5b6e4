#include "coo/row_pointers.h"

#include <cstring>

#include "coo/sort.h"
#include "coo/team.h"

namespace sylvite::internal::coo {
namespace {

void require_sorted_rows(const Plane &rows, size_t count, int64_t row_count, Call &call) {
    Modes modes;
    modes.append(rows);
    if (!follows_in_parallel(modes, {0, count}, Trend::kNeverFalls, call)) {
        size_t entry = 1;
        while (entry + 1 < count && compare(modes, entry - 1, entry) <= 0) {
            ++entry;
        }
        refuse("indices has row %" PRId64 " after row %" PRId64 " at entry %zu, but must be sorted",
               index_at(rows, entry), index_at(rows, entry - 1), entry);
    }
    if (count > 0 && index_at(rows, 0) < 0) {
        refuse("indices has row %" PRId64 ", but rows must not be negative", index_at(rows, 0));
    }
    if (count > 0 && index_at(rows, count - 1) >= row_count) {
        refuse("indices has row %" PRId64 ", but rows must be below %" PRId64
               ", one less than the length of out",
               index_at(rows, count - 1), row_count);
    }
}

template <class Index, class Pointer>
void fill(const Plane &rows, size_t count, const Plane &out, Range pointers) {
    const auto below = [&](size_t entry, size_t row) {
        return load_index<Index>(rows, entry) < static_cast<int64_t>(row);
    };
    size_t entry = end_of_prefix({0, count}, [&](size_t e) { return below(e, pointers.begin); });
    for (size_t row = pointers.begin; row < pointers.end(); ++row) {
        while (entry < count && below(entry, row)) {
            ++entry;
        }
        const auto pointer = static_cast<Pointer>(entry);
        std::memcpy(out.at(row), &pointer, sizeof pointer);
    }
}

}  // namespace

void write_row_pointers(const Plane &rows, size_t count, const Tensor &out, Call &call) {
    require_sorted_rows(rows, count, out.count() - 1, call);
    const Plane pointers{reinterpret_cast<std::byte *>(out.data()),
                         static_cast<ptrdiff_t>(out.byte_stride(0)),
                         static_cast<size_t>(out.element_size())};
    const Range all{0, static_cast<size_t>(out.count())};
    const Team team(call, threads_for_scan(count + all.count, call));
    team.run([&](size_t member) {
        with_index_type(rows.width, [&](auto index) {
            with_index_type(pointers.width, [&](auto pointer) {
                fill<decltype(index), decltype(pointer)>(rows, count, pointers,
                                                         team.share(all, member));
            });
        });
    });
}

}  // namespace sylvite::internal::coo
