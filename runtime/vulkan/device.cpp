#include "vulkan/device.h"

#include <string_view>

#include "families/problem.h"
#include "vulkan/work.h"

namespace sylvite::internal::vulkan {

VulkanDevice::~VulkanDevice() {
    if (session_->gpu.is_inherited()) {
        abandon(std::move(batch_));
        abandon(std::move(session_));
    }
}

VulkanDevice &VulkanDevice::of(const char *name, sylvite_context *context) {
    auto *device = dynamic_cast<VulkanDevice *>(require_pointer(name, context).device.get());
    if (device == nullptr) {
        refuse("%s is a CPU context, but must be a Vulkan one", name);
    }
    device->session_->gpu.require_not_inherited();
    return *device;
}

void VulkanDevice::use_batch(FunctionRef<void(Recorder &)> use) {
    if (!batch_) {
        refuse("batch is a context that runs operations at once, but must be a batch");
    }
    const std::lock_guard lock(batch_mutex_);
    use(*batch_);
}

template <class Problem> void VulkanDevice::run_or_record(Call &call, const Problem &problem) {
    session_->gpu.require_not_inherited();
    Work work(*session_, call, problem.out, !batch_);
    const auto record_into = [&](Recorder &recorder) {
        if (recorder.is_finished()) {
            refuse("the batch has been submitted, but must be reset before it records more");
        }
        work.record_into(recorder);
        record(work, problem);
    };
    if (batch_) {
        return use_batch(record_into);
    }
    session_->run(record_into);
    work.deliver();
}

void VulkanDevice::run(Call &call, const ShuffleProblem &problem) { run_or_record(call, problem); }
void VulkanDevice::run(Call &call, const RearrangeProblem &problem) {
    run_or_record(call, problem);
}
void VulkanDevice::run(Call &call, const PowProblem &problem) { run_or_record(call, problem); }

// These operations have shaders of their own.
void VulkanDevice::run(Call &call, const Problem &p) {
    const std::string_view name = p.operation.name;
    const Tensor &x = p.lead();
    const Tensor &out = *p.tensors[p.operation.operand_count - 1];
    if (name == "sqsum") {
        run_or_record(call, SqsumProblem{x, out, p.windows, p.option<int32_t>(3) != 0});
    } else if (name == "normalize") {
        const int axis = p.tensors[1] != nullptr ? checked_axis("", p.option<int32_t>(4), x) : 0;
        run_or_record(call,
                      NormalizeProblem{x, out, p.axes, p.option<int32_t>(2), p.option<double>(1),
                                       p.option<double>(3), p.tensors[1], axis});
    } else if (name == "lrn") {
        run_or_record(call, LrnProblem{x, out, p.windows, p.option<double>(3) / p.count,
                                       p.option<double>(4), p.option<double>(5)});
    } else if ((name == "to_bf16" || name == "add_to_bf16") && p.option<int32_t>(0) != 2) {
        run_or_record(call, ToBf16Problem{x, name == "to_bf16" ? nullptr : p.tensors[1], out,
                                          p.option<int32_t>(0) != 0, p.option<int32_t>(1) != 0});
    } else if (name == "from_bf16") {
        run_or_record(call, FromBf16Problem{x, out});
    } else {
        fail(SYLVITE_UNSUPPORTED, "%s has no shader", p.operation.name);
    }
}

}  // namespace sylvite::internal::vulkan
