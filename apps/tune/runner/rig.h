// Where workloads run, and how they are timed there. A place is written "avx2" (a CPU variant, or
// "best") for one thread, "avx2:4" for four and "avx2:0" for all; or "vulkan:0" for a device.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "sylvite/sylvite.hpp"

namespace sylvite::tune {

// Bytes on the host or on a device, aligned to a cache line.
class Memory {
public:
    virtual ~Memory() = default;
    virtual void write(int64_t offset, const void *data, int64_t size) = 0;
    virtual void read(int64_t offset, void *data, int64_t size) const = 0;
    // Makes `view` start at `offset`.
    virtual void place(Tensor &view, int64_t offset) = 0;
};

using Work = std::function<void()>;

class Rig {
public:
    virtual ~Rig() = default;

    // The variant's name, a space, and the machine's.
    [[nodiscard]] virtual std::string describe() const = 0;

    [[nodiscard]] virtual sylvite_context *context() const = 0;
    virtual std::unique_ptr<Memory> allocate(int64_t bytes) = 0;

    // Completes the operations that `work` gives to context(), and returns their time in seconds.
    virtual double run(const Work &work) = 0;

    // What a run must last for its fixed costs not to matter.
    [[nodiscard]] virtual double shortest_run() const = 0;

    // Ends the process if it takes so much longer than `seconds` from now that it must have hung.
    // Zero lifts the limit.
    virtual void expect_about(double seconds) = 0;

    // A GPU's driver compiles each class of shape, so many small checks cost more than a timing.
    [[nodiscard]] virtual bool compiles_each_shape() const { return false; }
    // Makes small tensors take the paths of large ones.
    virtual void treat_all_as_large() {}

    // The work of a shared object that holds one whole operation. The output is the last operand.
    virtual Work load_whole(void * /*library*/, const std::vector<Tensor> & /*operands*/) {
        throw std::runtime_error("only a CPU runs kernels of one shape");
    }
};

std::unique_ptr<Rig> open_cpu(const std::string &variant, int32_t threads);
std::unique_ptr<Rig> open_vulkan(int32_t device);

// Throws if the library lacks it.
void *symbol_of(void *library, const char *name);

// By the clock on the wall. The process dies of SIGALRM `seconds` after the second.
double wall_seconds_of(const Work &work);
void allow_wall_seconds(double seconds);

}  // namespace sylvite::tune
