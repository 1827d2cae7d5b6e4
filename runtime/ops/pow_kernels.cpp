#include "ops/pow_kernels.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/arithmetic.h"
#include "core/elementwise.h"
#include "kernels/pow.h"

namespace sylvite::internal {
namespace {

using PowRow = decltype(kernels::pow_f32);
using RowsByType = std::array<PowRow *, 4>;

// In the order of PowFunction.
constexpr std::array<RowsByType, 4> kDefaultRows = {{
    {&kernels::pow_f16, &kernels::pow_bf16, &kernels::pow_f32, &kernels::pow_f64},
    {&kernels::powr_f16, &kernels::powr_bf16, &kernels::powr_f32, &kernels::powr_f64},
    {&kernels::pown_f16, &kernels::pown_bf16, &kernels::pown_f32, &kernels::pown_f64},
    {&kernels::rootn_f16, &kernels::rootn_bf16, &kernels::rootn_f32, &kernels::rootn_f64},
}};
constexpr RowsByType kHighRows = {&kernels::pow_f16_high, &kernels::pow_bf16_high,
                                  &kernels::pow_f32_high, &kernels::pow_f64_high};

// Results are searched for marks while they are still in the first-level cache.
constexpr int32_t kBlockElements = 2048;

// A kernel leaves all bits set where it has no answer. None of its NaNs looks like that.
template <class Word> constexpr Word kMark = std::numeric_limits<Word>::max();

// Calls visit(i) for each mark. Viewed as rows of kShortestRun, most columns can be passed over.
template <class Word, class Scan, class Visit>
void for_each_mark(Scan *scan, const Word *results, int32_t count, const Visit &visit) {
    const int32_t rows = count / kShortestRun;
    const auto search = [&](int32_t begin, int32_t end, int32_t step) {
        for (int32_t i = begin; i < end; i += step) {
            if (results[i] == kMark<Word>) {
                visit(i);
            }
        }
    };
    std::array<Word, kShortestRun> maxima;
    scan(KernelBuffer(results, KernelAxis{kShortestRun, 1}, KernelAxis{rows, kShortestRun}),
         dense_buffer(maxima.data(), kShortestRun));
    for (int32_t column = 0; column < kShortestRun; ++column) {
        if (maxima[column] == kMark<Word>) {
            search(column, rows * kShortestRun, kShortestRun);
        }
    }
    search(rows * kShortestRun, count, 1);
}

// Collects the elements whose rounding is in doubt and sends them through the last stage together.
template <class Settle> class Doubts {
public:
    Doubts(Settle *kernel, sylvite_dtype dtype) : settle_(kernel), dtype_(dtype) {}

    void add(const void *x, const void *y, void *out) {
        x_[count_] = load_float(x, dtype_);
        y_[count_] = load_float(y, dtype_);
        out_[count_] = out;
        if (++count_ == kCapacity) {
            settle();
        }
    }

    void settle() {
        const int64_t padded = ceil_div(count_, kGroup) * kGroup;
        std::fill(x_.begin() + count_, x_.begin() + padded, 1.0);
        std::fill(y_.begin() + count_, y_.begin() + padded, 1.0);
        std::array<double, kCapacity> results;
        settle_(dense_buffer(x_.data(), padded), dense_buffer(y_.data(), padded),
                dense_buffer(results.data(), padded));
        for (int i = 0; i < count_; ++i) {
            store_float(results[i], out_[i], dtype_);
        }
        count_ = 0;
    }

private:
    static constexpr int kGroup = 8;  // The kernel has no tail.
    static constexpr int kCapacity = 8 * kGroup;

    Settle *settle_;
    sylvite_dtype dtype_;
    int count_ = 0;
    std::array<double, kCapacity> x_;
    std::array<double, kCapacity> y_;
    std::array<void *, kCapacity> out_;
};

// The next block of a run, such that no remainder is too short for a kernel.
int32_t block_length(int32_t remaining) {
    return remaining < kBlockElements + kShortestRun ? remaining : kBlockElements;
}

}  // namespace

DensePower::DensePower(Call &call, PowFunction function, sylvite_dtype dtype,
                       sylvite_accuracy accuracy)
    : dtype_(dtype) {
    PowRow *row = kDefaultRows[static_cast<int>(function)][float_index(dtype)];
    if (function == PowFunction::kPow && accuracy == SYLVITE_ACCURACY_HIGH) {
        row = kHighRows[float_index(dtype)];
        if (dtype != SYLVITE_F64) {
            settle_ = call.choose(kernels::settle_pow);
            scan_ = call.choose(dtype == SYLVITE_F32 ? kernels::column_maxima_u32
                                                     : kernels::column_maxima_u16);
        }
    } else if (function == PowFunction::kPow && accuracy == SYLVITE_ACCURACY_FAST &&
               dtype == SYLVITE_F32) {
        row = &kernels::pow_f32_fast;
    }
    main_ = call.choose(*row);
}

DensePower DensePower::with_scalar_exponent(Call &call, sylvite_dtype dtype) {
    DensePower power(dtype);
    power.main_ =
        call.choose(dtype == SYLVITE_F32 ? kernels::pow_f32_scalar : kernels::pow_f64_scalar);
    return power;
}

int64_t DensePower::cost() const { return dtype_ == SYLVITE_F64 ? 200 : 80; }

template <class Word>
void DensePower::run_and_settle(const Word *x, const Word *y, Word *out, int32_t count) const {
    Doubts doubts(settle_, dtype_);
    while (count > 0) {
        const int32_t length = block_length(count);
        main_(dense_buffer(x, length), dense_buffer(y, length), dense_buffer(out, length));
        for_each_mark(scan_, out, length, [&](int32_t i) { doubts.add(x + i, y + i, out + i); });
        x += length;
        y += length;
        out += length;
        count -= length;
    }
    doubts.settle();
}

void DensePower::operator()(const void *x, const void *y, void *out, int32_t count) const {
    if (settle_ == nullptr) {
        main_(dense_buffer(x, count), dense_buffer(y, count), dense_buffer(out, count));
    } else if (dtype_ == SYLVITE_F32) {
        run_and_settle(static_cast<const uint32_t *>(x), static_cast<const uint32_t *>(y),
                       static_cast<uint32_t *>(out), count);
    } else {
        run_and_settle(static_cast<const uint16_t *>(x), static_cast<const uint16_t *>(y),
                       static_cast<uint16_t *>(out), count);
    }
}

}  // namespace sylvite::internal
