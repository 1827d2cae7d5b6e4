#include "core/call.h"

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "core/arithmetic.h"
#include "core/cpu_count.h"
#include "core/interruption.h"
#include "core/settings.h"
#include "core/thread_pool.h"

namespace sylvite::internal {
namespace {

// The least grain that a profile may set.
constexpr int64_t kLeastGrain = 4096;

// Among threads that start anyway.
constexpr int64_t kSharesOfAGrain = 8;

// Long work is cut finer than one range a thread, so that a slow or busy core delays it less.
constexpr int64_t kLeastCostPerSpareRange = int64_t{4} << 20;
constexpr int64_t kMostRangesPerThread = 8;

thread_local const char *last_kernel = "";

// Constant-initialised and never destroyed, so static constructors and destructors may call in.
union DefaultContext {
    constexpr DefaultContext() : context{{}, nullptr} {}
    ~DefaultContext() {}  // NOLINT(modernize-use-equals-default): must not destroy the member.
    sylvite_context context;
};
const DefaultContext default_context;

struct TaskGroup {
    FunctionRef<void(int)> task;
    InterruptionWatch *watch = InterruptionWatch::current();
    std::atomic<bool> failed{false};
    std::exception_ptr first_failure = nullptr;

    static void run(void *erased, int32_t index) {
        auto &group = *static_cast<TaskGroup *>(erased);
        const DefaultFloatEnvironment environment;
        const InterruptionWatch::Joined joined(group.watch);
        try {
            group.task(index);
        } catch (...) {
            if (!group.failed.exchange(true)) {
                group.first_failure = std::current_exception();
            }
        }
    }
};

// Runs [begin, end) in steps between which the call can be interrupted.
void work_in_steps(int64_t begin, int64_t end, int64_t item_cost,
                   FunctionRef<void(int64_t, int64_t)> work) {
    const int64_t step = ceil_div(Call::kLongestUncutCost, std::max<int64_t>(item_cost, 1));
    for (; begin < end; begin += std::min(step, end - begin)) {
        stop_if_interrupted();
        work(begin, begin + std::min(step, end - begin));
    }
}

}  // namespace

Call::Call(const sylvite_context *context)
    : context_(context != nullptr ? *context : default_context.context) {
    const Settings settings = process_settings();
    variant_ = std::min<int>(settings.variant, variant_allowed_by(context_.options.max_isa));
    extensions_ = variant_ == SYLVITEK_VARIANTS - 1 ? settings.extensions : 0;
    verbose_ = settings.verbose;
    threads_ = context_.options.num_threads;
}

int Call::default_threads() const {
    const int requested = requested_thread_count();
    threads_ = requested != 0 ? requested : std::min(usable_cpus().count, SYLVITE_MAX_THREADS);
    return threads_;
}

Tensor Call::tensor(const char *name, const sylvite_tensor *view) {
    const Tensor checked(name, view);
    admit(checked);
    return checked;
}

void Call::admit(const Tensor &tensor) {
    if (tensor.on_device() && device() == nullptr) {
        refuse("%s is in a device's buffer, but the context is a CPU context", tensor.name());
    }
    if (first_tensor_ == nullptr) {
        first_tensor_ = &tensor.view();
    }
}

void Call::parallel_for(int count, FunctionRef<void(int)> task) {
    run_tasks(threads(), count, task);
}

void Call::run_tasks(int threads, int count, FunctionRef<void(int)> task) {
    threads = std::max(std::min(threads, count), 1);
    threads_used_ = std::max(threads_used_, threads);
    TaskGroup group{task};
    if (threads > 1 && context_.options.parallel_for != nullptr) {
        run_on_application_pool(context_.options.parallel_for, context_.options.pool, threads,
                                count, TaskGroup::run, &group);
    } else {
        run_on_own_pool(threads, count, TaskGroup::run, &group);
    }
    if (group.first_failure) {
        std::rethrow_exception(group.first_failure);
    }
}

int Call::threads_for(int64_t cost) const {
    if (planning_.grain == nullptr || cost < 2 * kLeastGrain || threads() == 1) {
        return 1;
    }
    const int32_t grain = planning_.grain->variants[variant_].grain_bytes;
    const bool has_idle_threads = context_.pool_starts_every_thread && cost / grain > 1;
    const int64_t repaid = cost / (has_idle_threads ? grain / kSharesOfAGrain : grain);
    return static_cast<int>(std::clamp<int64_t>(repaid, 1, threads()));
}

TileSizes Call::tile_sizes() const {
    const auto &knobs = planning_.tiles->variants[variant_];
    return {knobs.tile_bytes, knobs.band_bytes};
}

void Call::parallel_ranges(int64_t count, int64_t item_cost,
                           FunctionRef<void(int64_t, int64_t)> work) {
    const int64_t cost = saturating_product(count, item_cost);
    const int threads = threads_for(cost);
    const auto run_range = [&](int64_t begin, int64_t end) {
        if (cost <= kLongestUncutCost) {
            work(begin, end);
        } else {
            work_in_steps(begin, end, item_cost, work);
        }
    };
    if (threads == 1 || count == 1) {
        run_range(0, count);
        return;
    }
    const int64_t per_thread =
        std::clamp<int64_t>(cost / threads / kLeastCostPerSpareRange, 1, kMostRangesPerThread);
    const int64_t ranges = std::min(threads * per_thread, count);
    const auto start_of = [length = count / ranges, longer = count % ranges](int64_t range) {
        return (range * length) + std::min(range, longer);
    };
    run_tasks(threads, static_cast<int>(ranges),
              [&](int range) { run_range(start_of(range), start_of(range + 1)); });
}

void Call::finish(const char *operation) const {
    last_kernel = kernel_name_;
    if (verbose_ && first_tensor_ != nullptr) {
        const sylvite_tensor &x = *first_tensor_;
        std::fprintf(stderr, "sylvite: %s kernel=%s threads=%d type=%s shape=%s strides=%s\n",
                     operation, *kernel_name_ != '\0' ? kernel_name_ : "none", threads_used_,
                     sylvite_dtype_name(x.dtype), ShapeText(x.shape, x.rank).c_str(),
                     ShapeText(x.strides, x.rank).c_str());
    }
}

}  // namespace sylvite::internal

const char *sylvite_last_kernel() {
    using namespace sylvite::internal;
    return prepare_thread() ? last_kernel : "";
}
