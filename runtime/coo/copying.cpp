#include "coo/copying.h"

#include <algorithm>
#include <utility>

#include "coo/coalesce.h"
#include "coo/packed.h"
#include "coo/row_pointers.h"

namespace sylvite::internal::coo {
namespace {

// Wider values stay where they are, and are fetched once by their positions.
constexpr size_t kMostCarriedBytes = 8;

// Values on their way through the sort.
class ValueReduction {
public:
    ValueReduction(const ValueCopy &values, PackedEntries &packed)
        : values_(values), count_(packed.entries().count) {
        if (entry_bytes(values.from) <= kMostCarriedBytes) {
            cells_ = packed.carry(values.from);
        } else {
            cells_ = values.from;
            positions_ = packed.carry_positions();
        }
    }

    void write(const RunBatch &batch) const {
        for (size_t p = 0; p < cells_.size(); ++p) {
            const Terms terms{cells_[p], positions_ ? &*positions_ : nullptr, count_,
                              /*interruptible=*/true};
            write_reduced(batch, terms, values_.reducers[p], values_.to[p]);
        }
    }

private:
    const ValueCopy &values_;
    size_t count_;
    Table cells_;
    std::optional<Mode> positions_;
};

void write_rows(const PackedEntries &packed, const RunBatch &batch, const Modes &out) {
    for (size_t m = 0; m < out.count; ++m) {
        packed.unpack(m, batch, out.columns[m].from(batch.numbers.begin));
    }
}

void write_inverse(const RunBatch &batch, const Mode &positions, Plane inverse) {
    std::array<int64_t, kBatch> ordinals;
    std::array<uint8_t, kBatch> starts_run{};
    for (size_t r = 1; r < batch.numbers.count; ++r) {
        starts_run[batch.starts[r]] = 1;
    }
    auto number = static_cast<int64_t>(batch.numbers.begin);
    const int64_t zero = positions.zero;
    for (size_t done = 0; done < batch.entries.count; done += kBatch) {
        if (done % kScanChunk == kScanChunk - kBatch) {
            stop_if_interrupted();
        }
        const Range part = batch.entries.part(batch.entries.begin + done, kBatch);
        read_ordinals(positions, part, ordinals.data());
        // Loads miss the cache many at a time, and stores only a few.
        for (size_t i = 0; i < part.count; ++i) {
            prefetch(inverse.address(distance(zero, ordinals[i])));
        }
        for (size_t i = 0; i < part.count; ++i) {
            number += std::exchange(starts_run[i], 0);
            store(number, inverse.at(distance(zero, ordinals[i])));
        }
    }
}

[[noreturn]] void refuse_outside_shape(const Modes &modes, const std::array<int64_t, 2> &shape) {
    for (size_t entry = 0;; ++entry) {
        for (size_t m = 0; m < shape.size(); ++m) {
            if (index_at(modes.columns[m], entry) >= static_cast<uint64_t>(shape[m])) {
                refuse("indices has %s %s at entry %zu, which is outside the shape %s",
                       m == 0 ? "row" : "column", IndexText(modes.columns[m], entry).c_str(), entry,
                       ShapeText(shape.data(), 2).c_str());
            }
        }
    }
}

// The ordinals of the indices that the shape allows.
ModeBounds bounds_of_shape(const Modes &modes, const std::array<int64_t, 2> &shape) {
    ModeBounds bounds;
    for (size_t m = 0; m < shape.size(); ++m) {
        const int64_t zero = modes.columns[m].zero;
        bounds[m] = {zero, zero + std::max<int64_t>(shape[m] - 1, 0)};
    }
    return bounds;
}

}  // namespace

void argsort(const Modes &modes, size_t count, const Plane &out, Call &call) {
    PackedEntries packed(modes, count, {modes, find_bounds(modes, count, call)});
    packed.carry_positions(&out);
    packed.pack(call);
    packed.sort(call, /*stable=*/true);
}

size_t coalesce_into(const Modes &modes, size_t count, const Modes &out, const ValueCopy &values,
                     Call &call) {
    PackedEntries packed(modes, count, {modes, find_bounds(modes, count, call)});
    const ValueReduction reduction(values, packed);
    packed.pack(call);
    packed.sort(call, values.stable);
    return visit_all_runs(packed.entries().modes, count, call, [&](const RunBatch &batch) {
        write_rows(packed, batch, out);
        reduction.write(batch);
    });
}

size_t unique(const Modes &modes, size_t count, const UniqueOutputs &out, Call &call) {
    PackedEntries packed(modes, count, {modes, find_bounds(modes, count, call)});
    const Mode positions = out.index || out.inverse ? packed.carry_positions() : Mode{};
    packed.pack(call);
    packed.sort(call, /*stable=*/out.index.has_value());
    return visit_all_runs(packed.entries().modes, count, call, [&](const RunBatch &batch) {
        if (out.rows) {
            write_rows(packed, batch, *out.rows);
        }
        for (size_t r = 0; out.index && r < batch.numbers.count; ++r) {
            store(index_at(positions, batch.run(r).begin), out.index->at(batch.numbers.begin + r));
        }
        for (size_t r = 0; out.counts && r < batch.numbers.count; ++r) {
            store(uint64_t{batch.run(r).count}, out.counts->at(batch.numbers.begin + r));
        }
        if (out.inverse) {
            write_inverse(batch, positions, *out.inverse);
        }
    });
}

size_t to_csr(const Modes &modes, size_t count, const CsrOutputs &out, const ValueCopy &values,
              Call &call) {
    PackedEntries packed(modes, count, {modes, bounds_of_shape(modes, out.shape)});
    const ValueReduction reduction(values, packed);
    if (count > 0 && (out.shape[0] == 0 || out.shape[1] == 0 || !packed.pack(call))) {
        refuse_outside_shape(modes, out.shape);
    }
    packed.sort(call, values.stable);
    const auto row_after = [&](size_t entries) {
        return entries == 0 ? 0 : static_cast<size_t>(packed.unpack(0, entries - 1)) + 1;
    };
    const size_t distinct =
        visit_all_runs(packed.entries().modes, count, call, [&](const RunBatch &batch) {
            std::array<int64_t, kBatch> rows;
            packed.unpack(0, batch, {reinterpret_cast<std::byte *>(rows.data()), 8, 8});
            point_at_entries(out.pointers, row_after(batch.entries.begin), rows.data(),
                             batch.numbers);
            packed.unpack(1, batch, out.columns.from(batch.numbers.begin));
            reduction.write(batch);
        });
    point_at_end(out.pointers, row_after(count), static_cast<size_t>(out.shape[0]), distinct, call);
    return distinct;
}

}  // namespace sylvite::internal::coo
