// What stands behind a Vulkan context or batch.
#pragma once

#include "core/context.h"
#include "vulkan/session.h"

namespace sylvite::internal::vulkan {

class VulkanDevice final : public Device {
public:
    // A batch has a recorder; without one, each operation runs at once.
    VulkanDevice(std::shared_ptr<Session> session, std::unique_ptr<Recorder> batch)
        : session_(std::move(session)), batch_(std::move(batch)) {}
    ~VulkanDevice() override;

    // Refuses any other kind of context.
    static VulkanDevice &of(const char *name, sylvite_context *context);

    [[nodiscard]] const std::shared_ptr<Session> &session() const { return session_; }

    // Refuses unless this is a batch. Threads take turns.
    void use_batch(FunctionRef<void(Recorder &)> use);

    void run(Call &call, const Problem &problem) override;
    void run(Call &call, const ShuffleProblem &problem) override;
    void run(Call &call, const RearrangeProblem &problem) override;
    void run(Call &call, const PowProblem &problem) override;

private:
    template <class Problem> void run_or_record(Call &call, const Problem &problem);

    std::shared_ptr<Session> session_;
    std::unique_ptr<Recorder> batch_;
    std::mutex batch_mutex_;
};

}  // namespace sylvite::internal::vulkan
