#include "pipeline_record.h"
#include "rig.h"
#include "sylvite/vulkan.hpp"
#include "vulkan/device.h"

namespace sylvite::tune {
namespace {

using internal::vulkan::Range;
using internal::vulkan::Recorder;
using internal::vulkan::VulkanDevice;

class DeviceMemory final : public Memory {
public:
    DeviceMemory(sylvite_context *context, int64_t bytes) : buffer_(context, bytes) {}

    void write(int64_t offset, const void *data, int64_t size) override {
        buffer_.write(data, size, offset);
    }
    void read(int64_t offset, void *data, int64_t size) const override {
        buffer_.read(data, size, offset);
    }
    void place(Tensor &view, int64_t offset) override {
        view.buffer = buffer_;
        view.byte_offset = offset;
    }

private:
    vulkan::Buffer buffer_;
};

// Operations go into a batch, so a time holds the device's work and one submission, but neither the
// recording nor the driver's compiling.
class VulkanRig final : public Rig {
public:
    explicit VulkanRig(int32_t device)
        : context_(vulkan::create_context(device)), batch_(context_),
          session_(*VulkanDevice::of("context", context_).session()) {}

    [[nodiscard]] std::string describe() const override {
        return "vulkan " + std::string(session_.gpu.info.name);
    }

    [[nodiscard]] sylvite_context *context() const override { return batch_; }

    std::unique_ptr<Memory> allocate(int64_t bytes) override {
        return std::make_unique<DeviceMemory>(context_, bytes);
    }

    double run(const Work &work) override {
        work();
        const double seconds = wall_seconds_of([&] {
            batch_.submit();
            batch_.wait();
        });
        batch_.reset();
        return seconds;
    }

    [[nodiscard]] double shortest_run() const override { return 1e-3; }

    // The first half minute is for the driver's compiler.
    void expect_about(double seconds) override {
        allow_wall_seconds(seconds == 0 ? 0 : 30 + (1000 * seconds));
    }

    [[nodiscard]] bool compiles_each_shape() const override { return true; }
    void treat_all_as_large() override { session_.gpu.limits.least_for_items = 0; }

    Work load_whole(void *library, const std::vector<Tensor> &operands) override {
        const auto &pipeline =
            *static_cast<const sylvite_tune_pipeline *>(symbol_of(library, "whole_pipeline"));
        require_fitting(pipeline);
        std::vector<Range> ranges;
        for (size_t i = 0; i < static_cast<size_t>(pipeline.buffer_count); ++i) {
            const int64_t bytes = pipeline.buffer_bytes[i];
            ranges.push_back(
                i < operands.size()
                    ? Range{operands[i].buffer->range->handle, operands[i].byte_offset, bytes}
                    : Range{scratch_.emplace_back(session_.memory.allocate(bytes))->handle, 0,
                            bytes});
        }
        return [this, &pipeline, ranges] {
            VulkanDevice::of("batch", batch_).use_batch([&](Recorder &recorder) {
                for (int i = 0; i < pipeline.dispatch_count; ++i) {
                    record(recorder, pipeline.dispatches[i], ranges);
                }
            });
        };
    }

private:
    static void record(Recorder &recorder, const sylvite_tune_dispatch &dispatch,
                       const std::vector<Range> &ranges) {
        internal::vulkan::Bindings bindings;
        for (int i = 0; i < dispatch.buffer_count; ++i) {
            bindings.push_back(ranges.at(dispatch.buffers[i]));
        }
        const auto [x, y, z] = dispatch.workgroups;
        recorder.dispatch(*dispatch.shader, {}, {}, bindings, {x, y, z});
    }

    // The autoschedulers know nothing of the device, and their work cannot be cut into pieces.
    void require_fitting(const sylvite_tune_pipeline &pipeline) const {
        const VkPhysicalDeviceLimits &most = session_.gpu.properties.limits;
        bool fits =
            std::all_of(pipeline.buffer_bytes, pipeline.buffer_bytes + pipeline.buffer_count,
                        [&](int64_t bytes) { return bytes <= most.maxStorageBufferRange; });
        for (int i = 0; i < pipeline.dispatch_count; ++i) {
            const sylvite_tune_dispatch &dispatch = pipeline.dispatches[i];
            fits = fits && dispatch.shader->workgroup_size <= session_.gpu.limits.workgroup_size;
            for (int axis = 0; axis < 3; ++axis) {
                fits = fits && dispatch.workgroups[axis] <= most.maxComputeWorkGroupCount[axis];
            }
        }
        if (!fits) {
            throw Error(SYLVITE_UNSUPPORTED, "the schedule exceeds the device's limits");
        }
    }

    Context context_;
    vulkan::Batch batch_;
    internal::vulkan::Session &session_;
    std::vector<internal::vulkan::SharedBuffer> scratch_;
};

}  // namespace

std::unique_ptr<Rig> open_vulkan(int32_t device) { return std::make_unique<VulkanRig>(device); }

}  // namespace sylvite::tune
