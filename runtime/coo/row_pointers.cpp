#include "coo/row_pointers.h"

#include <algorithm>
#include <cstdio>

#include "coo/sort.h"
#include "coo/team.h"

namespace sylvite::internal::coo {
namespace {

void require_sorted_rows(const Mode &rows, size_t count, size_t row_count, Call &call) {
    Modes modes(call.isa());
    modes.append(rows);
    const size_t entry = end_of_trend_in_parallel(modes, {0, count}, kNeverFalls, call);
    if (entry < count) {
        refuse("indices has row %s after row %s at entry %zu, but must be sorted",
               IndexText(rows, entry).c_str(), IndexText(rows, entry - 1).c_str(), entry);
    }
    if (count > 0 && ordinal_at(rows, 0) < rows.zero) {
        refuse("indices has row %s, but rows must not be negative", IndexText(rows, 0).c_str());
    }
    if (count > 0 && index_at(rows, count - 1) >= row_count) {
        refuse("indices has row %s, but rows must be below %zu, one less than the length of out",
               IndexText(rows, count - 1).c_str(), row_count);
    }
}

void point(const Plane &pointers, size_t row, size_t entry) {
    if (pointers.width == 8) {
        store(uint64_t{entry}, pointers.at(row));
    } else {
        store(static_cast<uint32_t>(entry), pointers.at(row));
    }
}

}  // namespace

void point_at_entries(const Plane &pointers, size_t first_row, const int64_t *rows, Range entries) {
    const Plane to = pointers;
    // Where rows are short, their ends are unpredictable, so this counts instead of branching.
    const size_t span = static_cast<size_t>(rows[entries.count - 1]) + 1 - first_row;
    if (span <= kBatch) {
        std::array<uint32_t, kBatch + 1> ends;  // Of the row before first_row, and of those after.
        std::fill_n(ends.begin(), span + 1, 0);
        for (size_t i = 0; i < entries.count; ++i) {
            ends[static_cast<size_t>(rows[i]) + 1 - first_row] = static_cast<uint32_t>(i + 1);
        }
        uint32_t before = 0;
        for (size_t r = 0; r < span; ++r) {
            before = std::max(before, ends[r]);
            point(to, first_row + r, entries.begin + before);
        }
        return;
    }
    size_t row = first_row;
    for (size_t i = 0; i < entries.count; ++i) {
        for (; row <= static_cast<size_t>(rows[i]); ++row) {
            point(to, row, entries.begin + i);
            if (row % kScanChunk == kScanChunk - 1) {
                stop_if_interrupted();
            }
        }
    }
}

void point_at_end(const Plane &pointers, size_t first_row, size_t row_count, size_t entry_count,
                  Call &call) {
    const Range rows{first_row, row_count + 1 - first_row};
    Team::for_scan(call, rows.count).run_in_steps(rows, kScanChunk, [=](Range step, size_t) {
        for (size_t row = step.begin; row < step.end(); ++row) {
            point(pointers, row, entry_count);
        }
    });
}

void write_row_pointers(const Mode &rows, size_t count, const Plane &pointers, size_t row_count,
                        Call &call) {
    require_sorted_rows(rows, count, row_count, call);
    const auto row_after = [&](size_t entries) {
        return entries == 0 ? 0 : static_cast<size_t>(index_at(rows, entries - 1)) + 1;
    };
    Team::for_scan(call, count).run_in_steps({0, count}, kScanChunk, [&](Range step, size_t) {
        std::array<int64_t, kBatch> read;
        for (size_t at = step.begin; at < step.end(); at += kBatch) {
            const Range batch = step.part(at, kBatch);
            read_ordinals(rows, batch, read.data());
            for (size_t i = 0; i < batch.count; ++i) {
                read[i] -= rows.zero;
            }
            point_at_entries(pointers, row_after(at), read.data(), batch);
        }
    });
    point_at_end(pointers, row_after(count), row_count, count, call);
}

IndexText::IndexText(const Mode &mode, size_t entry) {
    const bool negative = ordinal_at(mode, entry) < mode.zero;
    const uint64_t index = index_at(mode, entry);
    std::snprintf(text.data(), text.size(), "%s%" PRIu64, negative ? "-" : "",
                  negative ? 0 - index : index);
}

}  // namespace sylvite::internal::coo
