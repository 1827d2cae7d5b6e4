// One call of a public operation: its variant, its threads and its log line.
#pragma once

#include <cstdint>

#include "core/context.h"
#include "core/error.h"
#include "core/float_environment.h"
#include "core/function_ref.h"
#include "core/isa.h"
#include "core/records.h"
#include "core/tensor.h"

struct halide_buffer_t;

struct sylvitek_stage;

namespace sylvite::internal {

template <class Function> struct Kernel;

// An operation's settings in the table of kernels. No result depends on them.
struct Planning {
    using Row = sylvitek_setting;
    const Row *grain = nullptr;  // Without it, parallel_ranges stays on the calling thread.
    const Row *tiles = nullptr;
    const sylvitek_stage *(*conversions)(int from, int to) = nullptr;  // For staged operands.
};

struct TileSizes {
    int64_t tile_bytes;  // Of a tile's sums, and of the source under its outer axes.
    int64_t band_bytes;  // Of the source under a tile whose rows run across the windows.
};

class Call {
public:
    explicit Call(const sylvite_context *context);

    [[nodiscard]] sylvite_isa isa() const { return kVariants[variant_]; }
    [[nodiscard]] int threads() const { return threads_ != 0 ? threads_ : default_threads(); }
    [[nodiscard]] Device *device() const { return context_.device.get(); }

    // Checks a tensor argument. The first one describes the call in the log.
    Tensor tensor(const char *name, const sylvite_tensor *view);

    // The same for one that is constructed already.
    void admit(const Tensor &tensor);

    // This call's variant of a kernel. Choose on the calling thread; the latest choice is the one
    // that the log and sylvite_last_kernel() report.
    auto choose(const sylvitek_kernel &kernel) { return choose_code(kernel).run; }
    template <class Function> Function *choose(const Kernel<Function> &kernel) {
        return reinterpret_cast<Function *>(choose_code(*kernel.record).direct);
    }

    // The same without reporting it, and so from any thread.
    [[nodiscard]] const sylvitek_code &code_of(const sylvitek_kernel &kernel) const {
        return (kernel.extension & extensions_) != 0 ? kernel.extended : kernel.variants[variant_];
    }

    // For code that is not in the table of kernels. `name` is "NAME_VARIANT" and lives for ever.
    void report_kernel(const char *name) { kernel_name_ = name; }

    void plan_by(const Planning &planning) { planning_ = planning; }
    [[nodiscard]] TileSizes tile_sizes() const;
    [[nodiscard]] const sylvitek_stage &conversion(sylvite_dtype from, sylvite_dtype to) const {
        return *planning_.conversions(from, to);
    }

    // Runs task(i) for each i in [0, count), perhaps one after another, so no task may wait for
    // one that has not started. Rethrows the first exception once all have ended. Does not nest.
    // An interruption skips no task.
    void parallel_for(int count, FunctionRef<void(int)> task);

    // Covers [0, count) with ranges, on as many threads as the work repays. `item_cost` is the
    // time that an item takes, as the bytes that a copy in cache reads and writes meanwhile. An
    // interruption throws between ranges.
    void parallel_ranges(int64_t count, int64_t item_cost,
                         FunctionRef<void(int64_t begin, int64_t end)> work);

    // Work that costs more is cut up even on one thread, so that it can be interrupted.
    static constexpr int64_t kLongestUncutCost = int64_t{64} << 20;

    // The threads that work of this total cost repays.
    [[nodiscard]] int threads_for(int64_t cost) const;

    // Publishes the kernel's name and writes the log line.
    void finish(const char *operation) const;

private:
    const sylvitek_code &choose_code(const sylvitek_kernel &kernel) {
        const sylvitek_code &code = code_of(kernel);
        report_kernel(code.name);
        return code;
    }

    int default_threads() const;
    void run_tasks(int threads, int count, FunctionRef<void(int)> task);

    const sylvite_context &context_;
    int variant_;
    uint32_t extensions_;  // Those that the processor has, under the best variant only.
    mutable int threads_;  // 0 until the default is first needed.
    int threads_used_ = 1;
    Planning planning_;
    bool verbose_;
    const char *kernel_name_ = "";
    const sylvite_tensor *first_tensor_ = nullptr;
};

// The body of every public operation. `body` takes the Call; views that it passes to
// Call::tensor first must outlive it.
template <class Body>
sylvite_status run_operation(const char *operation, const sylvite_context *context,
                             const Body &body) noexcept {
    return guarded([&] {
        const DefaultFloatEnvironment environment;
        Call call(context);
        body(call);
        call.finish(operation);
    });
}

// Sends a checked problem to the context's device, or else to `run_on_cpu`.
template <class Problem>
void dispatch(Call &call, const Problem &problem, void (*run_on_cpu)(Call &, const Problem &),
              const Planning &planning) {
    if (problem.out.empty()) {
        return;
    }
    if (Device *device = call.device()) {
        device->run(call, problem);
    } else {
        call.plan_by(planning);
        run_on_cpu(call, problem);
    }
}

}  // namespace sylvite::internal
