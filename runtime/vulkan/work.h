// One operation being recorded: its tensors on the device, its scratch memory and its launches.
#pragma once

#include "core/call.h"
#include "vulkan/launch.h"
#include "vulkan/session.h"

namespace sylvite::internal::vulkan {

class Work {
public:
    // Tensors on the host are staged if `runs_at_once`, and otherwise refused.
    Work(Session &session, Call &call, const Tensor &out, bool runs_at_once);

    [[nodiscard]] const View &out() const { return out_; }
    [[nodiscard]] const Limits &limits() const { return session_.gpu.limits; }

    View input(const Tensor &tensor);

    // For kernels that work in place, or can take a single number from the host without a buffer.
    View input_or_out(const Tensor &tensor);
    View input_or_immediate(const Tensor &tensor);

    // Dense, in the memory order of `model`.
    View scratch(sylvite_dtype dtype, const Shape &shape, const View &model);
    SharedBuffer allocate(int64_t size) { return session_.memory.allocate(size); }

    [[nodiscard]] Launch launch(ShaderRow &row, std::initializer_list<const View *> views) const {
        return {limits(), row, views};
    }

    void record_into(Recorder &recorder) { recorder_ = &recorder; }
    void record(const Launch &launch);

    // Once the launches have finished, delivers an output that is on the host.
    void deliver();

private:
    View resident(const Tensor &tensor) const;
    View staged(const Tensor &tensor);
    void require_apart_from_out(const Tensor &tensor, bool may_be_out) const;

    Session &session_;
    Call &call_;
    const Tensor &out_tensor_;
    bool runs_at_once_;
    View out_;
    Recorder *recorder_ = nullptr;
};

// Each records one operation.
void record(Work &work, const ShuffleProblem &problem);
void record(Work &work, const RearrangeProblem &problem);
void record(Work &work, const SqsumProblem &problem);
void record(Work &work, const NormalizeProblem &problem);
void record(Work &work, const LrnProblem &problem);
void record(Work &work, const PowProblem &problem);
void record(Work &work, const ToBf16Problem &problem);
void record(Work &work, const FromBf16Problem &problem);

// One shader for each float type, ordered as float_index.
using ShaderByType = std::array<ShaderRow *, 4>;

inline ShaderRow &for_type(const ShaderByType &shaders, const View &view) {
    return *shaders[float_index(view.dtype)];
}

}  // namespace sylvite::internal::vulkan
