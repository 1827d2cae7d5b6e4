#include "families/rows.h"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "families/sum_order.h"

namespace sylvite::internal {
namespace {

constexpr int64_t kMostBandRows = 1024;
constexpr int64_t kFewBytes = 4096;  // They are one band.
// What a core's own caches hold.
constexpr int64_t kCachedBytes = 2 << 20;
constexpr int64_t kFewestBandColumns = 256;
constexpr int64_t kMostBandColumns = 2048;
constexpr int64_t kMostStagedColumns = 8192;
// Whole strips of the kernels for columns, and whole cache lines.
constexpr int64_t kColumnMultiple = 64;
// Rows this short fill too little of a vector: it pays to transpose them.
constexpr int64_t kLongestTransposedRow = 4;
constexpr int64_t kMostTransposedBytes = 20;
constexpr int64_t kFewestColumns = 8;
// Shorter runs of columns are copied together, and the shortest are rather transposed into rows.
constexpr int64_t kFewestColumnsInPlace = 16;
constexpr int64_t kFewestColumnsOfLongRows = 16;
constexpr int64_t kShortestLongRow = 64;
constexpr int64_t kFewestInRun = 1024;

bool suit_columns(const Loops &elements, const Loops &rows, int lead, int lead_size) {
    const int64_t length = iteration_count(elements, 0);
    if (length == 0 || iteration_count(rows, 0) < kFewestColumns) {
        return false;
    }
    const bool lie_side_by_side = place_in_memory(rows[0].stride[lead]) <
                                  place_in_memory(elements.empty() ? 0 : elements[0].stride[lead]);
    return length <= kLongestTransposedRow || length <= kMostTransposedBytes / lead_size ||
           (lie_side_by_side &&
            (rows[0].extent >= kFewestColumnsOfLongRows || length < kShortestLongRow));
}

// A NaN wins, and +0 is above -0, as in the kernels.
template <class Real> Real larger(Real a, Real b) {
    return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
}

// `parts` has the rows' results for one part after another.
template <class Real>
void join(const Real *parts, int64_t count, int64_t rows, bool is_maximum, Real *results) {
    for (int64_t row = 0; row < rows; ++row) {
        if (is_maximum) {
            results[row] = parts[row];
            for (int64_t part = 1; part < count; ++part) {
                results[row] = larger(results[row], parts[(part * rows) + row]);
            }
            continue;
        }
        // Entry n is the sum of a whole subtree that waits for its right neighbour.
        std::array<PartSum<Real>, 64> waiting;
        int depth = 0;
        for (int64_t part = 0; part < count; ++part) {
            PartSum<Real> sum = {parts[(part * rows) + row], 0};
            for (int64_t done = part; (done & 1) != 0; done >>= 1) {
                sum = join_parts(waiting[--depth], sum);
            }
            waiting[depth++] = sum;
        }
        for (; depth > 1; --depth) {
            waiting[depth - 2] = join_parts(waiting[depth - 2], waiting[depth - 1]);
        }
        results[row] = total_of(waiting[0]);
    }
}

}  // namespace

void join_parts_of_rows(const sylvitek_port &output, const char *parts, int64_t count, int64_t rows,
                        char *results) {
    const auto join_as = [&](auto real) {
        using Real = decltype(real);
        join(reinterpret_cast<const Real *>(parts), count, rows, output.is_maximum != 0,
             reinterpret_cast<Real *>(results));
    };
    output.type == SYLVITE_F32 ? join_as(0.0F) : join_as(0.0);
}

Rows::Rows(const Call &call, const Origins &origins, const Loops &elements, const Loops &rows,
           int lead, int64_t element_bytes, bool may_be_columns)
    : origins_(origins), elements_(elements), rows_(rows), length_(iteration_count(elements, 0)),
      count_(iteration_count(rows, 0)), element_bytes_(element_bytes),
      slowness_(dtype_info(origins.types[lead]).size < 4 ? 4 : 2),
      are_columns_(may_be_columns &&
                   suit_columns(elements, rows, lead, dtype_info(origins.types[lead]).size)),
      has_lines_(!are_columns_ && elements.size() > 1 && length_ >= kFewestInRun &&
                 elements[0].extent >= kLanes &&
                 elements[0].stride[lead] == dtype_info(origins.types[lead]).size),
      run_(count_), band_rows_(count_), bands_in_run_(1), bands_(count_ > 0 ? 1 : 0) {
    const int64_t row_bytes = std::max<int64_t>(length_ * element_bytes, 1);
    const int64_t all_bytes = saturating_product(count_, row_bytes);
    if (count_ <= 1 || (all_bytes <= kFewBytes && count_ <= kMostBandRows)) {
        return;
    }
    const TileSizes sizes = call.tile_sizes();
    if (rows.size() > 1 && rows[0].extent * length_ >= kFewestInRun &&
        (!are_columns_ || rows[0].extent >= kFewestColumnsInPlace)) {
        run_ = rows[0].extent;
    }
    const int64_t runs = run_ == count_ ? 1 : count_ / run_;
    const int threads = call.threads_for(saturating_product(all_bytes, slowness_));
    is_cached_ = all_bytes / threads <= kCachedBytes;
    // In the cache only a band's fixed cost matters. From memory, the next must arrive meanwhile.
    const int64_t tile_rows = sizes.tile_bytes * (is_cached_ ? 4 : 1) / row_bytes;
    int64_t most = std::clamp<int64_t>(tile_rows, 1, kMostBandRows);
    if (are_columns_ && run_ == rows[0].extent &&
        rows[0].stride[lead] == dtype_info(origins.types[lead]).size) {
        most = std::clamp(sizes.band_bytes / row_bytes, kFewestBandColumns, kMostBandColumns);
    } else if (are_columns_) {
        most = std::clamp(sizes.band_bytes / row_bytes, kColumnMultiple, kMostStagedColumns);
    }
    // Equal bands, and as many for each thread.
    const int64_t cuts = ceil_div(round_up(runs * ceil_div(run_, most), threads), runs);
    most = round_up(ceil_div(run_, cuts), are_columns_ ? kColumnMultiple : 1);
    band_rows_ = std::min(most, run_);
    bands_in_run_ = ceil_div(run_, band_rows_);
    bands_ = runs * bands_in_run_;
}

int32_t Rows::bytes_ahead(int operand, bool row_by_row) const {
    // Further ahead, a prefetch would push the rows themselves out of the cache.
    constexpr int64_t kFarthest = 64 << 10;
    constexpr int64_t kFarthestInCache = 8 << 10;
    constexpr int32_t kWithinRow = 1024;
    constexpr int64_t kLagging = 8192;  // Such rows are written after the next has been read.
    if (are_columns_ || rows_.empty() || (is_cached_ && !row_by_row)) {
        return are_columns_ ? 0 : kWithinRow;
    }
    const int64_t pitch = rows_[0].stride[operand];
    const int64_t next =
        row_by_row ? std::max<int64_t>(pitch * (pitch <= kLagging ? 2 : 1), 2 * kWithinRow)
                   : band_rows_ * pitch;
    return std::abs(next) <= (is_cached_ ? kFarthestInCache : kFarthest)
               ? static_cast<int32_t>(next)
               : kWithinRow;
}

IndexRange Rows::band(int64_t index) const {
    const int64_t run = run_ == count_ ? 0 : index / bands_in_run_;
    const int64_t first = (index - (run * bands_in_run_)) * band_rows_;
    return {(run * run_) + first, (run * run_) + std::min(first + band_rows_, run_)};
}

template <class Visit>
void Rows::for_each_row(Site site, IndexRange rows, const Visit &visit) const {
    const Loops along = {elements_[0]};
    Loops lines;
    for (int level = 1; level < elements_.size(); ++level) {
        lines.push_back(elements_[level]);
    }
    site.planes.indexing = Planes::kOneEntry;
    const int64_t first_entry = site.planes.first;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
        Origins origins = origins_;
        int64_t rest = row;
        for (const Loop &loop : rows_) {
            origins.advance(loop, rest % loop.extent);
            rest /= loop.extent;
        }
        site.planes.first = first_entry - row;
        visit(site, Grid{origins, along, lines}, row);
    }
}

void Rows::map(const Site &site, const sylvitek_stage &stage, IndexRange rows) const {
    if (!has_lines_) {
        return share_map(site, stage, grid(), area(rows, {0, length_}), element_bytes_);
    }
    const int64_t width = elements_[0].extent;
    for_each_row(site, rows, [&](Site own, const Grid &lines, int64_t) {
        // A cache line that two rows share would be streamed in two halves, far apart in time.
        const int out = stage.ports[stage.inputs].slot;
        const auto start = reinterpret_cast<uintptr_t>(lines.origins.data[out]);
        own.hints.streams &= (start | lines.outer[0].stride[out]) % Room::kAlignment == 0;
        share_map(own, stage, lines, {{0, width}, {0, length_ / width}}, element_bytes_);
    });
}

// Unlike a sum, a maximum may take its terms in any order.
void Rows::find_maxima_by_lines(const Site &site, const sylvitek_stage &stage, IndexRange rows,
                                char *const *results) const {
    const int64_t width = elements_[0].extent;
    const int64_t count = length_ / width;
    const int size = dtype_info(stage.ports[stage.inputs].type).size;
    const Scratch room(count * size);
    for_each_row(site, rows, [&](const Site &of_row, const Grid &lines, int64_t row) {
        of_row.for_ranges(count, width * element_bytes_ / 2,
                          [&](const Site &own, IndexRange range) {
                              char *into = room.data() + (range.begin * size);
                              reduce_area(own, stage, lines, {{0, width}, range}, false, &into);
                          });
        join_parts_of_rows(stage.ports[stage.inputs], room.data(), count, 1,
                           results[0] + ((row - rows.begin) * size));
    });
}

void Rows::reduce(const Site &site, const sylvitek_stage &stage, IndexRange rows,
                  char *const *results) const {
    if (has_lines_ && stage.outputs == 1 && stage.ports[stage.inputs].is_maximum != 0 &&
        elements_[0].extent <= kPartTerms) {
        return find_maxima_by_lines(site, stage, rows, results);
    }
    if (length_ <= kPartTerms) {
        return reduce_area(site, stage, grid(), area(rows, {0, length_}), are_columns_, results);
    }
    const sylvitek_port *outputs = stage.ports + stage.inputs;
    const int64_t parts = ceil_div(length_, kPartTerms);
    const int64_t part_bytes = rows.size() * dtype_info(outputs[0].type).size;
    const Scratch room(stage.outputs * parts * part_bytes);
    const auto reduce_parts = [&](const Site &own, IndexRange range) {
        for (int64_t part = range.begin; part < range.end; ++part) {
            std::array<char *, SYLVITEK_MOST_PORTS> into;
            for (int output = 0; output < stage.outputs; ++output) {
                into[output] = room.data() + (((output * parts) + part) * part_bytes);
            }
            const IndexRange terms = {part * kPartTerms,
                                      std::min((part + 1) * kPartTerms, length_)};
            reduce_area(own, stage, grid(), area(rows, terms), are_columns_, into.data());
        }
    };
    site.for_ranges(parts, kPartTerms * rows.size() * element_bytes_ / 2, reduce_parts);
    for (int output = 0; output < stage.outputs; ++output) {
        join_parts_of_rows(outputs[output], room.data() + (output * parts * part_bytes), parts,
                           rows.size(), results[output]);
    }
}

void Rows::reduce_into_operand(const Site &site, const sylvitek_stage &stage) const {
    const sylvitek_port &output = stage.ports[stage.inputs];
    const int size = dtype_info(output.type).size;
    const Loops none;
    const Grid results_grid = {origins_, rows_, none};
    site.for_items(bands_, band_cost(), [&](const Site &own, IndexRange bands) {
        const Scratch room(band_rows_ * size);
        char *results = room.data();
        for (int64_t index = bands.begin; index < bands.end; ++index) {
            const IndexRange rows = band(index);
            reduce(own, stage, rows, &results);
            const Staging staging = {own.call, results_grid, own.planes, own.workspace, &output, 0,
                                     1};
            staging.run({rows, {0, 1}}, [&](const Piece &piece) {
                std::memcpy(piece.panels[0].data,
                            results + ((piece.area.inner.begin - rows.begin) * size),
                            piece.area.inner.size() * size);
            });
        }
    });
}

}  // namespace sylvite::internal
