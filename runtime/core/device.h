#pragma once

#include "core/problems.h"

namespace sylvite::internal {

class Call;
class Problem;

// A back end other than the CPU. Operations reach it only through this interface, so a program
// that never creates a device context links none of it. Tensors may be on the host or the device.
class Device {
public:
    Device() = default;
    Device(const Device &) = delete;
    Device &operator=(const Device &) = delete;
    virtual ~Device() = default;

    virtual void run(Call &call, const Problem &problem) = 0;
    virtual void run(Call &call, const ShuffleProblem &problem) = 0;
    virtual void run(Call &call, const RearrangeProblem &problem) = 0;
    virtual void run(Call &call, const PowProblem &problem) = 0;
};

}  // namespace sylvite::internal
