// A workload's tensors: seeded inputs, and an output that is compared between two ways to make it.
#pragma once

#include <vector>

#include "rig.h"

namespace sylvite::tune {

enum class Agreement : uint8_t { kSameBits, kWithinRounding, kWrong };

// A dense tensor between two margins, which no kernel may write.
class Operand {
public:
    Operand(Rig &rig, sylvite_dtype dtype, const std::vector<int64_t> &shape, bool channels_last);

    [[nodiscard]] const Tensor &view() const { return view_; }

    // Floats are uniform in [low, high) and integers are random bits.
    void fill_randomly(uint64_t seed, double low, double high);

    // Overwrites it and its margins with a pattern that no result has throughout.
    void blank();

    // With its margins.
    [[nodiscard]] std::vector<char> contents() const;

    // How it differs from earlier contents. Two floats are within rounding if each could meet the
    // library's error bounds; those below `least_scale` are measured against that.
    [[nodiscard]] Agreement compare(const std::vector<char> &expected, double least_scale) const;

private:
    void repeat(const std::vector<char> &pattern, int64_t begin, int64_t end);

    int64_t bytes_;
    std::unique_ptr<Memory> memory_;
    Tensor view_;
};

}  // namespace sylvite::tune
