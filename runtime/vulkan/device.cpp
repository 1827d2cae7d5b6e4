#include "vulkan/device.h"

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
    Work work(*session_, call, !batch_);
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
void VulkanDevice::run(Call &call, const Problem &problem) { run_or_record(call, problem); }

}  // namespace sylvite::internal::vulkan
