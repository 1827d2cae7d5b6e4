// Takes one dense run through pow's kernels. Which kernel computes an element depends on its
// neighbours, but its bits do not.
#include <algorithm>
#include <array>
#include <cstring>

#include "core/dtype.h"
#include "core/kernel.h"
#include "ops/pow_kernels.h"
#include "ops/pow_rounding.h"

namespace sylvite::internal {
namespace {

using algorithms::kPowTile;
using algorithms::kUnfinished;

// The first unfinished element from `start` on, or `count`.
int32_t next_unfinished(const uint8_t *bytes, int32_t start, int32_t count) {
    if (start < count && bytes[start] == kUnfinished) {
        return start;
    }
    const void *found = std::memchr(bytes + start, kUnfinished, count - start);
    return found != nullptr ? static_cast<int32_t>(static_cast<const uint8_t *>(found) - bytes)
                            : count;
}

int32_t whole_tiles(int64_t available, int32_t most) {
    return static_cast<int32_t>(std::min<int64_t>(available / kPowTile * kPowTile, most));
}

// A kernel ignores arguments past its own.
void run_kernel(int (*code)(void **), const void *first, const void *second, void *third,
                void *fourth, int32_t count) {
    auto a = dense_buffer(first, count);
    auto b = dense_buffer(second, count);
    auto c = dense_buffer(third, count);
    auto d = dense_buffer(fourth, count);
    std::array<void *, 4> arguments = {
        static_cast<halide_buffer_t *>(a), static_cast<halide_buffer_t *>(b),
        static_cast<halide_buffer_t *>(c), static_cast<halide_buffer_t *>(d)};
    code(arguments.data());
}

}  // namespace

template <class Word, class Exponent> class PowRun {
public:
    explicit PowRun(const DensePower &power) : power_(power) {}

    void run(const void *x, const void *y, void *out, int64_t count) {
        const uint32_t inherited = power_.plan_.load(std::memory_order_relaxed);
        std::memcpy(static_cast<void *>(&plan_), &inherited, sizeof inherited);
        Operands at = {
            static_cast<const Word *>(power_.has_one_base_ ? power_.repeated_base_.data() : x),
            static_cast<const Exponent *>(
                power_.has_one_exponent_ ? power_.repeated_exponent_.data() : y),
            static_cast<Word *>(out)};

        while (count >= kPowTile) {
            count -= advance(at, run_block(at, count));
        }
        if (count > 0) {
            run_few(at, static_cast<int32_t>(count));
        }
        finish_waiting();

        uint32_t bequeathed = 0;
        std::memcpy(&bequeathed, &plan_, sizeof bequeathed);
        if (bequeathed != inherited) {
            power_.plan_.store(bequeathed, std::memory_order_relaxed);
        }
    }

private:
    struct Operands {
        const Word *x;
        const Exponent *y;
        Word *out;
    };

    static constexpr int kCacheLine = 64;
    static constexpr int32_t kBlock = DensePower::kBlockBytes / std::max<int>(sizeof(Word), 4);
    static constexpr int32_t kTrialBlock = 256;
    static constexpr int kFirstStretch = 8;  // In blocks.
    static constexpr int kLongestStretch = 64;
    static constexpr int32_t kMostPicked = 2 + (kBlock / 32);

    int32_t advance(Operands &at, int32_t count) const {
        at.x += power_.has_one_base_ ? 0 : count;
        at.y += power_.has_one_exponent_ ? 0 : count;
        at.out += count;
        return count;
    }

    // Fewer than a kernel takes, padded with copies of the first.
    void run_few(const Operands &at, int32_t count) {
        alignas(kCacheLine) std::array<Word, kPowTile> x;
        alignas(kCacheLine) std::array<Exponent, kPowTile> y;
        alignas(kCacheLine) std::array<Word, kPowTile> out;
        const auto padded = [count](const auto *from, auto &to) {
            to.fill(from[0]);
            std::copy_n(from, count, to.begin());
            return to.data();
        };
        run_block({padded(at.x, x), power_.has_one_exponent_ ? at.y : padded(at.y, y), out.data()},
                  kPowTile);
        finish_waiting();
        std::copy_n(out.begin(), count, at.out);
    }

    // Does some of `most` elements, at least kPowTile, and returns how many.
    int32_t run_block(Operands at, int64_t most) {
        if (power_.shortcut_ != nullptr) {
            return run_shortcut(at, most);
        }
        const bool on_trial = !plan_.has_served && !on_last_tier() && most >= 2 * kTrialBlock;
        const int32_t count = whole_tiles(most, on_trial ? kTrialBlock : kBlock);
        const bool x_is_out = at.x == at.out;
        const bool y_is_out = static_cast<const void *>(at.y) == at.out;
        if (x_is_out || y_is_out) {
            std::memcpy(overwritten_.data(), at.out, count * sizeof(Word));
            at.x = x_is_out ? overwritten_.data() : at.x;
            at.y = y_is_out ? reinterpret_cast<const Exponent *>(overwritten_.data()) : at.y;
        }
        while (!on_last_tier() && !try_tier(at, count)) {
            // The next tier takes over for a stretch, which doubles each time that the first fails
            // its trial again.
            if (plan_.tier == 0) {
                plan_.stretch = std::clamp(2 * plan_.stretch, kFirstStretch, kLongestStretch);
            }
            plan_ = {static_cast<uint8_t>(plan_.tier + 1), false, plan_.stretch, plan_.stretch};
        }
        if (on_last_tier()) {
            run_last_tier(at, count);
        }
        plan_.has_served = true;
        if (plan_.tier == 0) {
            plan_.stretch = 0;
        } else if (plan_.blocks_left-- == 0) {
            plan_ = {0, false, 0, plan_.stretch};
        }
        return count;
    }

    int32_t run_shortcut(const Operands &at, int64_t most) {
        const bool finishes_all = power_.tiers_.empty();
        const int32_t longest = finishes_all && !power_.has_one_base_ ? 1 << 24 : kBlock;
        const int32_t count = whole_tiles(most, longest);
        auto x = dense_buffer(at.x, count);
        auto out = dense_buffer(at.out, count);
        auto bytes = dense_buffer(unfinished_.data(), count);
        int32_t which = power_.which_shortcut_;
        std::array<void *, 4> arguments = {
            static_cast<halide_buffer_t *>(x), &which,
            static_cast<halide_buffer_t *>(finishes_all ? out : bytes),
            static_cast<halide_buffer_t *>(out)};
        power_.shortcut_(arguments.data());
        if (!finishes_all) {
            // Such an element holds its base.
            for (int32_t i = -1; (i = next_unfinished(unfinished_.data(), i + 1, count)) < count;) {
                make_wait(at.out[i], at.y[0], at.out + i);
            }
        }
        return count;
    }

    [[nodiscard]] bool on_last_tier() const { return plan_.tier + 1 == power_.tiers_.size(); }

    // Fails if the tier leaves so many elements that the next is quicker than picking them out.
    bool try_tier(const Operands &at, int32_t count) {
        run_kernel(power_.tiers_[plan_.tier], at.x, at.y, at.out, unfinished_.data(), count);
        const int32_t limit = 2 + (count / (power_.rounds_correctly_ ? 32 : 128));
        FixedVector<int32_t, kMostPicked> picked;
        for (int32_t i = -1; (i = next_unfinished(unfinished_.data(), i + 1, count)) < count;) {
            if (picked.size() == limit) {
                return false;
            }
            picked.push_back(i);
        }
        for (const int32_t i : picked) {
            make_wait(at.x[i], at.y[i], at.out + i);
        }
        return true;
    }

    // `doubts` has room for `count`, of which the first `wanted` matter.
    void run_last_tier(const Operands &at, int32_t count, int32_t wanted, uint8_t *doubts) const {
        run_kernel(power_.tiers_[power_.tiers_.size() - 1], at.x, at.y, at.out, doubts, count);
        if (power_.rounds_correctly_) {
            for (int32_t i = -1; (i = next_unfinished(doubts, i + 1, wanted)) < wanted;) {
                at.out[i] = settled_power(power_.dtype_, at.x[i], at.y[i], at.out[i]);
            }
        }
    }

    void run_last_tier(const Operands &at, int32_t count) {
        run_last_tier(at, count, count, unfinished_.data());
    }

    // Scattered elements wait to go through the last tier together.
    void make_wait(Word x, Exponent y, Word *out) {
        waiting_x_[waiting_] = x;
        waiting_y_[waiting_] = y;
        waiting_out_[waiting_] = out;
        if (++waiting_ == kPowTile) {
            finish_waiting();
        }
    }

    void finish_waiting() {
        if (waiting_ == 0) {
            return;
        }
        std::fill(waiting_x_.begin() + waiting_, waiting_x_.end(), waiting_x_[0]);
        std::fill(waiting_y_.begin() + waiting_, waiting_y_.end(), waiting_y_[0]);
        alignas(kCacheLine) std::array<Word, kPowTile> results;
        alignas(kCacheLine) std::array<uint8_t, kPowTile> doubts;
        run_last_tier({waiting_x_.data(), waiting_y_.data(), results.data()}, kPowTile, waiting_,
                      doubts.data());
        for (int32_t i = 0; i < waiting_; ++i) {
            *waiting_out_[i] = results[i];
        }
        waiting_ = 0;
    }

    alignas(kCacheLine) std::array<uint8_t, kBlock> unfinished_;
    alignas(kCacheLine) std::array<Word, kBlock> overwritten_;  // The operand of a block in place.
    alignas(kCacheLine) std::array<Word, kPowTile> waiting_x_;
    alignas(kCacheLine) std::array<Exponent, kPowTile> waiting_y_;
    std::array<Word *, kPowTile> waiting_out_;
    const DensePower &power_;
    int32_t waiting_ = 0;
    DensePower::Plan plan_;
};

void DensePower::operator()(const void *x, const void *y, void *out, int64_t count) const {
    switch (dtype_info(dtype_).size) {
    case 2:
        return integer_exponent_ ? PowRun<uint16_t, uint32_t>(*this).run(x, y, out, count)
                                 : PowRun<uint16_t, uint16_t>(*this).run(x, y, out, count);
    case 4: return PowRun<uint32_t, uint32_t>(*this).run(x, y, out, count);
    default:
        return integer_exponent_ ? PowRun<uint64_t, uint32_t>(*this).run(x, y, out, count)
                                 : PowRun<uint64_t, uint64_t>(*this).run(x, y, out, count);
    }
}

}  // namespace sylvite::internal
