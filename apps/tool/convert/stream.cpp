#include "convert/stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <future>
#include <memory>
#include <mutex>

#include "dense/array.h"
#include "io/file_error.h"

namespace sylvite::tool {
namespace {

constexpr int kMostThreads = 4;  // Writes to one file take turns, so more gain nothing.
constexpr int64_t kTileElements = int64_t{1} << 17;
constexpr int64_t kMostTileBytes = int64_t{6} << 20;  // For a tile that must span a block's rows.

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Part of a row-major matrix.
struct Tile {
    int64_t row, rows, column, columns;
    int64_t row_length;  // Of the matrix.

    [[nodiscard]] int64_t count() const { return rows * columns; }

    // Calls move(offset in the matrix, offset in the dense tile, size), all in bytes.
    template <class Move> void for_each_run(int64_t element_size, const Move &move) const {
        const int64_t runs = columns == row_length ? 1 : rows;
        const int64_t size = count() / runs * element_size;
        for (int64_t run = 0; run < runs; ++run) {
            move((((row + run) * row_length) + column) * element_size, run * size, size);
        }
    }
};

// A tensor as a stack of matrices, cut into tiles of whole blocks. Without scales it is one row.
class Tiling {
public:
    Tiling(const Step &step, const Block &block) {
        const StoredTensor &tensor = *step.tensor;
        if (tensor.size == 0) {
            return;
        }
        matrices_ = 1;
        if (step.action == Action::kCopy || step.action == Action::kConvert) {
            columns_ = static_cast<int64_t>(tensor.size) / stored_size(step);
            tile_columns_ = step.action == Action::kCopy ? 4 * kTileElements : kTileElements;
            return;
        }
        block_ = block;
        rows_ = static_cast<int64_t>(tensor.shape.end()[-2]);
        columns_ = static_cast<int64_t>(tensor.shape.back());
        matrices_ = static_cast<int64_t>(tensor.count()) / rows_ / columns_;
        const auto bytes = static_cast<int64_t>(stored_size(step) + sylvite_dtype_size(step.to));
        const int64_t widest = std::min(kMostTileBytes / bytes / block[0], kTileElements);
        tile_columns_ = std::max<int64_t>(widest / block[1], 1) * block[1];
        tile_rows_ = std::max<int64_t>(kTileElements / columns_ / block[0], 1) * block[0];
    }

    // Of an element, or 1 where bytes are copied.
    static int64_t stored_size(const Step &step) {
        return step.action == Action::kCopy ? 1 : static_cast<int64_t>(step.tensor->element_size());
    }

    [[nodiscard]] int64_t count() const { return matrices_ * down() * across(); }

    // A tile of the elements, and the tile of their scales.
    [[nodiscard]] std::pair<Tile, Tile> at(int64_t index) const {
        const int64_t column = index % across() * tile_columns_;
        const int64_t row = index / across() % down() * tile_rows_;
        const int64_t matrix = index / across() / down();
        const Tile tile = {(matrix * rows_) + row, std::min(tile_rows_, rows_ - row), column,
                           std::min(tile_columns_, columns_ - column), columns_};
        return {tile,
                {(matrix * divide_up(rows_, block_[0])) + (row / block_[0]),
                 divide_up(tile.rows, block_[0]), column / block_[1],
                 divide_up(tile.columns, block_[1]), divide_up(columns_, block_[1])}};
    }

private:
    [[nodiscard]] int64_t down() const { return divide_up(rows_, tile_rows_); }
    [[nodiscard]] int64_t across() const { return divide_up(columns_, tile_columns_); }

    int64_t matrices_ = 0, rows_ = 1, columns_ = 1, tile_rows_ = 1, tile_columns_ = 1;
    Block block_ = {1, 1};
};

// Grows to the largest size asked of it, and forgets its contents then.
class Buffer {
public:
    char *hold(int64_t count, size_t element_size) {
        const size_t lines = (count * element_size / sizeof(Line)) + 1;
        if (lines > lines_) {
            data_.reset();
            data_.reset(new Line[lines]);  // NOLINT(modernize-make-unique): that would clear them.
            lines_ = lines;
        }
        return data_[0].bytes;
    }

private:
    struct alignas(64) Line {
        char bytes[64];
    };
    std::unique_ptr<Line[]> data_;
    size_t lines_ = 0;
};

char *read_tile(const InputFile &file, uint64_t start, const Tile &tile, int64_t element_size,
                Buffer &buffer) {
    char *data = buffer.hold(tile.count(), element_size);
    tile.for_each_run(element_size, [&](int64_t offset, int64_t within, int64_t size) {
        file.read(start + offset, data + within, size);
    });
    return data;
}

void write_tile(OutputFile &file, uint64_t start, const Tile &tile, int64_t element_size,
                const char *data) {
    tile.for_each_run(element_size, [&](int64_t offset, int64_t within, int64_t size) {
        file.write_at(start + offset, data + within, size);
    });
}

ContextOptions one_thread() {
    ContextOptions options;
    options.num_threads = 1;
    return options;
}

}  // namespace

class Stream::Worker {
public:
    Worker(const Stream &stream, const InputFile &input, OutputFile &output)
        : stream_(stream), input_(input), output_(output),
          blocks_(SYLVITE_FORMAT_FP8, stream.block_[0], stream.block_[1]) {}

    Loss carry(const Transfer &transfer, const Tile &tile, const Tile &grid) {
        const Step &step = *transfer.step;
        const int64_t size = Tiling::stored_size(step);
        char *in = read_tile(input_, step.tensor->offset, tile, size, in_);
        swap_words(in, tile.count() * size, transfer.swapped_word);
        if (step.action == Action::kCopy) {
            write_tile(output_, transfer.offset, tile, 1, in);
            return {};
        }
        const auto result_size = static_cast<int64_t>(sylvite_dtype_size(step.to));
        char *out = out_.hold(tile.count(), result_size);
        const Loss loss =
            step.action == Action::kQuantize ? quantize_tile(transfer, tile, grid, in, out)
            : step.action == Action::kDequantize
                ? dequantize_tile(step, tile, grid, in, out)
                : convert_run(step, step.tensor->float_type(), in, out, tile.count(), tile.column);
        stream_.check_overflow(step, loss);
        write_tile(output_, transfer.offset, tile, result_size, out);
        return loss;
    }

private:
    Loss convert_run(const Step &step, sylvite_dtype from, const char *in, char *out, int64_t count,
                     int64_t first) const {
        stream_.convert_tensor(view(in, from, {count}), nullptr, view(out, step.to, {count}),
                               step.first_index + first);
        if (sylvite_dtype_size(step.to) >= std::max<size_t>(sylvite_dtype_size(from), 4)) {
            return {};
        }
        return measure_loss(in, from, out, step.to, count, overflow_threshold(step.to),
                            stream_.cpu_);
    }

    // Dequantises a few rows at a time, and calls use(values, the first one's index, their count).
    template <class Use>
    Loss for_restored_rows(const Tile &tile, const char *codes, const float *scales,
                           sylvite_context *context, const Use &use) {
        const int64_t band = stream_.block_[0];
        const int64_t grid_columns = divide_up(tile.columns, stream_.block_[1]);
        const int64_t most_rows = std::max<int64_t>(kTileElements / 4 / tile.columns, 1);
        Loss loss;
        for (int64_t row = 0; row < tile.rows;) {
            const int64_t rows = std::min({most_rows, band - (row % band), tile.rows - row});
            const int64_t first = row * tile.columns;
            char *values = restored_.hold(rows * tile.columns, sizeof(float));
            dequantize(view(codes + first, SYLVITE_F8_E4M3FN, {rows, tile.columns}),
                       view(scales + (row / band * grid_columns), {1, grid_columns}),
                       view(values, SYLVITE_F32, {rows, tile.columns}), blocks_, context);
            loss += use(values, first, rows * tile.columns);
            row += rows;
        }
        return loss;
    }

    Loss quantize_tile(const Transfer &transfer, const Tile &tile, const Tile &grid, const char *in,
                       char *out) {
        const Step &step = *transfer.step;
        const sylvite_dtype from = step.tensor->float_type();
        char *scale_bytes = scales_.hold(grid.count(), sizeof(float));
        const auto *scales = reinterpret_cast<const float *>(scale_bytes);
        quantize(view(in, from, {tile.rows, tile.columns}),
                 view(out, step.to, {tile.rows, tile.columns}),
                 view(scales, {grid.rows, grid.columns}), blocks_, stream_.context_);
        if (!std::all_of(scales, scales + grid.count(), [](float s) { return std::isfinite(s); })) {
            throw FileError(step.shard->path, step.tensor->place(),
                            "a value that is not finite would turn its whole block into NaN; "
                            "--keep leaves the tensor as it is");
        }
        write_tile(output_, transfer.scales_offset, grid, sizeof(float), scale_bytes);
        return for_restored_rows(
            tile, out, scales, stream_.cpu_, [&](const char *values, int64_t first, int64_t count) {
                return measure_loss(in + (first * sylvite_dtype_size(from)), from, values,
                                    SYLVITE_F32, count, HUGE_VAL, stream_.cpu_);
            });
    }

    Loss dequantize_tile(const Step &step, const Tile &tile, const Tile &grid, const char *in,
                         char *out) {
        const StoredTensor &stored = *step.scales->tensor;
        const bool single = stored.shape.empty();
        const char *given = read_tile(InputFile(step.scales->shard->path), stored.offset,
                                      single ? Tile{0, 1, 0, 1, 1} : grid,
                                      static_cast<int64_t>(stored.element_size()), stored_scales_);
        auto *scales = reinterpret_cast<float *>(scales_.hold(grid.count(), sizeof(float)));
        convert(view(given, stored.float_type(), {grid.count()}, {single ? 0 : 1}),
                view(scales, {grid.count()}), {}, stream_.cpu_);
        return for_restored_rows(tile, in, scales, stream_.context_,
                                 [&](const char *values, int64_t first, int64_t count) {
                                     return convert_run(step, SYLVITE_F32, values,
                                                        out + (first * sylvite_dtype_size(step.to)),
                                                        count, 0);
                                 });
    }

    const Stream &stream_;
    const InputFile &input_;
    OutputFile &output_;
    QuantizeOptions blocks_;
    Buffer in_, out_, scales_, stored_scales_, restored_;
};

Stream::Stream(const Job &job, const ConvertArguments &arguments, const Block &block,
               uint64_t total_bytes)
    : arguments_(arguments), block_(block),
      threads_(std::min(get_num_threads(job.context), kMostThreads)), cpu_(one_thread()),
      context_(job.on_device ? job.context : static_cast<sylvite_context *>(cpu_)),
      progress_("converting", total_bytes) {}

void Stream::convert_tensor(const Tensor &x, const Tensor *add, const Tensor &out,
                            uint64_t first_index) const {
    if (arguments_.subnormals == SYLVITE_SUBNORMALS_FLUSH) {
        ToBf16Options options;
        options.rounding = arguments_.rounding;
        options.subnormals = arguments_.subnormals;
        options.seed = arguments_.seed.value_or(0);
        options.offset = first_index;
        return add != nullptr ? add_to_bf16(x, *add, out, options, context_)
                              : to_bf16(x, out, options, context_);
    }
    ConvertOptions options;
    options.rounding = arguments_.rounding;
    options.saturate = arguments_.saturate;
    options.seed = arguments_.seed.value_or(0);
    options.offset = first_index;
    check(sylvite_convert(context_, &x, add, &out, &options));
}

void Stream::check_overflow(const Step &step, const Loss &loss) const {
    // bf16 and f32 have the range of the models that there are.
    const bool small_range = overflow_threshold(step.to) < 1e38;
    if (loss.overflows != 0 && small_range && !arguments_.saturate) {
        throw FileError(step.shard->path, step.tensor->place(),
                        fmt::format("a finite value is too large for {}; --saturate clamps it, "
                                    "and --keep leaves the tensor as it is",
                                    sylvite_dtype_name(step.to)));
    }
}

void Stream::carry(const InputFile &input, OutputFile &output,
                   const std::vector<Transfer> &transfers) {
    std::mutex mutex;  // Guards what follows, the losses and the progress.
    auto next = transfers.begin();
    int64_t next_tile = 0;
    // Of the earliest transfer that failed, so that the error does not depend on timing.
    std::exception_ptr failure;
    auto failed = transfers.end();

    const auto work = [&] {
        Worker worker(*this, input, output);
        std::unique_lock lock(mutex);
        while (!failure && next != transfers.end()) {
            const auto transfer = next;
            const Tiling tiling(*transfer->step, block_);
            if (next_tile == tiling.count()) {
                ++next;
                next_tile = 0;
                continue;
            }
            const auto [tile, grid] = tiling.at(next_tile++);
            lock.unlock();
            try {
                const Loss loss = worker.carry(*transfer, tile, grid);
                lock.lock();
                transfer->step->loss += loss;
                progress_.advance(tile.count() * Tiling::stored_size(*transfer->step));
            } catch (...) {
                lock.lock();
                if (transfer < failed) {
                    failed = transfer;
                    failure = std::current_exception();
                }
            }
        }
    };
    const bool shared = output.is_seekable() && input.size() > 4 * kTileElements;
    std::vector<std::future<void>> others;
    for (int thread = 1; shared && thread < threads_; ++thread) {
        others.push_back(std::async(std::launch::async | std::launch::deferred, work));
    }
    work();
    others.clear();
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace sylvite::tool
