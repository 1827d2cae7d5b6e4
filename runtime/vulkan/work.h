// One operation being recorded: its tensors on the device, its scratch memory and its launches.
#pragma once

#include <forward_list>

#include "core/call.h"
#include "vulkan/launch.h"
#include "vulkan/session.h"

namespace sylvite::internal::vulkan {

class Work {
public:
    // Tensors on the host are staged if `runs_at_once`, and otherwise refused.
    Work(Session &session, Call &call, bool runs_at_once)
        : session_(session), call_(call), runs_at_once_(runs_at_once) {}

    [[nodiscard]] bool has_f64() const { return session_.gpu.has(SYLVITE_VULKAN_FEATURE_F64); }
    [[nodiscard]] const Limits &limits() const { return session_.gpu.limits; }

    // Outputs come before inputs. The result lasts as long as this.
    const View &output(const Tensor &tensor);
    View input(const Tensor &tensor);

    // For kernels that work in place, or can take a single number from the host without a buffer.
    View input_or_out(const Tensor &tensor);
    View input_or_immediate(const Tensor &tensor);

    SharedBuffer allocate(int64_t size) { return session_.memory.allocate(size); }

    [[nodiscard]] Launch launch(ShaderRow &row, std::initializer_list<const View *> views) const {
        return {limits(), row, views};
    }

    void record_into(Recorder &recorder) { recorder_ = &recorder; }
    void record(const Launch &launch);

    // Once the launches have finished, delivers the outputs that are on the host.
    void deliver();

private:
    struct Output {
        const char *name;
        sylvite_tensor tensor;
        View view;
    };

    void deliver(const Output &output);
    View resident(const Tensor &tensor) const;
    View staged(const Tensor &tensor);
    void require_apart_from_outputs(const Tensor &tensor, bool may_be_out) const;

    Session &session_;
    Call &call_;
    bool runs_at_once_;
    std::forward_list<Output> outputs_;
    Recorder *recorder_ = nullptr;
};

// Each records one operation.
void record(Work &work, const ShuffleProblem &problem);
void record(Work &work, const RearrangeProblem &problem);
void record(Work &work, const PowProblem &problem);
void record(Work &work, const Problem &problem);

// Of the elements of `to`, which `from` has too or broadcasts to.
void record_copy(Work &work, const View &to, const View &from);

}  // namespace sylvite::internal::vulkan
