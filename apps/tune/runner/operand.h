// A workload's tensors: seeded inputs, and an output that is compared between two ways to make it.
#pragma once

#include <vector>

#include "rig.h"

namespace sylvite::tune {

enum class Agreement : uint8_t { kSameBits, kWithinRounding, kWrong };

// A dense tensor between two margins, which no kernel may write.
class Operand {
public:
    Operand(Rig &rig, const Tensor &layout);

    [[nodiscard]] const Tensor &view() const { return view_; }

    // Floats are uniform in [low, high). Integers are random bits, or `low` if that is `high`.
    void fill_randomly(uint64_t seed, double low, double high);

    // Overwrites it and its margins with a pattern that no result has throughout.
    void blank();

    // With its margins.
    [[nodiscard]] std::vector<char> contents() const;

    // How it differs from earlier contents. Two floats are within rounding if each could meet the
    // library's error bounds.
    [[nodiscard]] Agreement compare(const std::vector<char> &expected) const;

private:
    void repeat(const std::vector<char> &pattern, int64_t begin, int64_t end);

    int64_t bytes_;
    std::unique_ptr<Memory> memory_;
    Tensor view_;
};

}  // namespace sylvite::tune
