// Takes one dense run through pow's kernels. Which kernel computes an element depends on its
// neighbours, but its bits do not.
#include <algorithm>
#include <array>
#include <limits>

#include "core/arithmetic.h"
#include "core/elementwise.h"
#include "core/kernel.h"
#include "ops/pow_kernels.h"

namespace sylvite::internal {
namespace {

// The top 13 bits are set; see mark_of() in generators/pow_magnitude.h.
template <class Word> bool is_mark(Word word) {
    return word >> (std::numeric_limits<Word>::digits - 13) == 0x1FFF;
}

// Finds the marks in a block of results. Viewed as a matrix, most of its columns have none.
template <class Word> class Marks {
public:
    Marks(const PowKernels &kernels, const Word *results, int32_t count)
        : results_(results), count_(count), scanned_(count / kColumns * kColumns) {
        kernels.scan(KernelBuffer(results, KernelAxis{kShortestRun, 1},
                                  KernelAxis{count / kColumns, kShortestRun}),
                     dense_buffer(maxima_.data(), kShortestRun));
        for (const Word maximum : maxima_) {
            marked_columns_ += is_mark(maximum) ? 1 : 0;
        }
    }

    // Whether it is quicker to compute the whole block again than to pick them out.
    [[nodiscard]] bool are_many() const { return marked_columns_ > count_ / 128; }

    template <class Visit> void for_each(const Visit &visit) const {
        const auto search = [&](int32_t begin, int32_t end, int32_t step) {
            for (int32_t i = begin; i < end; i += step) {
                if (is_mark(results_[i])) {
                    visit(i);
                }
            }
        };
        for (int32_t column = 0; marked_columns_ > 0 && column < kColumns; ++column) {
            if (is_mark(maxima_[column])) {
                search(column, scanned_, kColumns);
            }
        }
        search(scanned_, count_, 1);
    }

private:
    // An f64 is scanned as two halves, of which the upper one tells.
    static constexpr int32_t kColumns = sizeof(Word) == 8 ? kShortestRun / 2 : kShortestRun;

    const Word *results_;
    int32_t count_;
    int32_t scanned_;
    int32_t marked_columns_ = 0;
    std::array<Word, kColumns> maxima_;
};

// Scattered elements that wait to go through a kernel together.
template <class Operand, class Word> struct Waiting {
    // Returns whether it is now full.
    bool add(Operand base, Operand exponent, Word *result) {
        x[count] = base;
        y[count] = exponent;
        out[count] = result;
        return ++count == kShortestRun;
    }

    // Pads the operands to a multiple of `group`, and empties the list through deliver(i, result).
    template <class Deliver>
    void run(PowKernels::Power *kernel, int32_t group, const Deliver &deliver) {
        if (count == 0) {
            return;
        }
        const int64_t padded = ceil_div(count, group) * group;
        std::fill(x.begin() + count, x.begin() + padded, x[0]);
        std::fill(y.begin() + count, y.begin() + padded, y[0]);
        std::array<Operand, kShortestRun> results;
        kernel(dense_buffer(x.data(), padded), dense_buffer(y.data(), padded),
               dense_buffer(results.data(), padded));
        for (int32_t i = 0; i < count; ++i) {
            deliver(i, results[i]);
        }
        count = 0;
    }

    int32_t count = 0;
    std::array<Operand, kShortestRun> x;
    std::array<Operand, kShortestRun> y;
    std::array<Word *, kShortestRun> out;
};

template <class Word> class PowRun {
public:
    PowRun(const PowKernels &kernels, const void *x, const void *y, void *out, int32_t count)
        : kernels_(kernels), x_(static_cast<const Word *>(x)), y_(static_cast<const Word *>(y)),
          out_(static_cast<Word *>(out)), remaining_(count) {}

    // Each tier starts on a short probe. Where it marks many elements the next tier takes over for
    // a stretch, which doubles each time that the first tier fails its probe again.
    void run() {
        int tier = 0;
        int32_t wanted = kShortestRun;
        int32_t stretch = kFirstStretch;
        int32_t blocks_done = 0;
        while (remaining_ > 0) {
            if (tier + 1 == kernels_.tiers.size()) {
                run_last_tier(block_of(kBlock));
            } else if (!try_tier(tier, block_of(wanted))) {
                ++tier;
                wanted = kShortestRun;
                blocks_done = 0;
                continue;
            }
            wanted = kBlock;
            if (tier == 0) {
                stretch = kFirstStretch;
            } else if (++blocks_done > stretch) {
                tier = 0;
                wanted = kShortestRun;
                stretch = std::min(2 * stretch, kLongestStretch);
            }
        }
        finish_unusual();
        settle_doubts();
    }

private:
    // Results are scanned while they are still in the first-level cache.
    static constexpr int32_t kBlock = 8192 / std::min(sizeof(Word), sizeof(uint32_t));
    static constexpr int32_t kFirstStretch = 8;  // In blocks.
    static constexpr int32_t kLongestStretch = 64;
    static constexpr int32_t kSettlingGroup = 8;  // That kernel has no tail.

    // Leaves no remainder that is too short for a kernel.
    [[nodiscard]] int32_t block_of(int32_t wanted) const {
        return remaining_ < wanted + kShortestRun ? remaining_ : wanted;
    }

    [[nodiscard]] PowKernels::Power *last_tier() const {
        return kernels_.tiers[kernels_.tiers.size() - 1];
    }

    [[nodiscard]] Word exponent(int32_t i) const { return y_[kernels_.scalar_exponent ? 0 : i]; }

    void apply(PowKernels::Power *kernel, int32_t count) const {
        kernel(dense_buffer(x_, count), dense_buffer(y_, count), dense_buffer(out_, count));
    }

    void advance(int32_t count) {
        x_ += count;
        y_ += kernels_.scalar_exponent ? 0 : count;
        out_ += count;
        remaining_ -= count;
    }

    bool try_tier(int tier, int32_t count) {
        apply(kernels_.tiers[tier], count);
        const Marks<Word> marks(kernels_, out_, count);
        if (marks.are_many()) {
            return false;
        }
        marks.for_each([&](int32_t i) {
            if (unusual_.add(x_[i], exponent(i), out_ + i)) {
                finish_unusual();
            }
        });
        advance(count);
        return true;
    }

    void run_last_tier(int32_t count) {
        apply(last_tier(), count);
        if (kernels_.settle != nullptr) {
            Marks<Word>(kernels_, out_, count).for_each([&](int32_t i) {
                add_doubt(x_[i], exponent(i), out_ + i);
            });
        }
        advance(count);
    }

    void finish_unusual() {
        unusual_.run(last_tier(), kShortestRun, [&](int32_t i, Word result) {
            *unusual_.out[i] = result;
            if (is_mark(result)) {
                add_doubt(unusual_.x[i], unusual_.y[i], unusual_.out[i]);
            }
        });
    }

    void add_doubt(Word x, Word y, Word *out) {
        if (doubts_.add(load_float(&x, kernels_.dtype), load_float(&y, kernels_.dtype), out)) {
            settle_doubts();
        }
    }

    void settle_doubts() {
        doubts_.run(kernels_.settle, kSettlingGroup, [&](int32_t i, double result) {
            store_float(result, doubts_.out[i], kernels_.dtype);
        });
    }

    const PowKernels &kernels_;
    const Word *x_;
    const Word *y_;
    Word *out_;
    int32_t remaining_;
    Waiting<Word, Word> unusual_;
    Waiting<double, Word> doubts_;
};

}  // namespace

void DensePower::operator()(const void *x, const void *y, void *out, int32_t count) const {
    if (kernels_.tiers.size() == 1) {
        kernels_.tiers[0](dense_buffer(x, count), dense_buffer(y, count), dense_buffer(out, count));
        return;
    }
    switch (dtype_info(kernels_.dtype).size) {
    case 2: PowRun<uint16_t>(kernels_, x, y, out, count).run(); break;
    case 4: PowRun<uint32_t>(kernels_, x, y, out, count).run(); break;
    default: PowRun<uint64_t>(kernels_, x, y, out, count).run();
    }
}

}  // namespace sylvite::internal
