#include "rig.h"
#include "sylvite/vulkan.hpp"

// Only Sylvite's own build has the headers behind a context.
#ifdef SYLVITE_TUNE_VULKAN_INTERNALS
#include "vulkan/device.h"
#endif

namespace sylvite::tune {
namespace {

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
        : context_(vulkan::create_context(device)), batch_(context_), device_(device) {}

    [[nodiscard]] std::string describe() const override {
        return "vulkan " + std::string(vulkan::list_devices().at(device_).name);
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
#ifdef SYLVITE_TUNE_VULKAN_INTERNALS
    void treat_all_as_large() override {
        internal::vulkan::VulkanDevice::of("context", context_)
            .session()
            ->gpu.limits.least_for_items = 0;
    }
#endif

private:
    Context context_;
    vulkan::Batch batch_;
    int32_t device_;
};

}  // namespace

std::unique_ptr<Rig> open_vulkan(int32_t device) { return std::make_unique<VulkanRig>(device); }

}  // namespace sylvite::tune
