#include "vulkan/work.h"

#include <cstring>

#include "core/loop_nest.h"
#include "core/overlap.h"

namespace sylvite::internal::vulkan {
namespace {

// How a host tensor's distinct elements lie in a buffer of their own.
struct HostImage {
    View view;
    int64_t size;
    bool is_verbatim;  // They fill one run of the host's memory, which is copied as it is.

    explicit HostImage(const Tensor &tensor) : view(layout_of(tensor)) {
        View packed = view;
        for (int axis = 0; axis < view.rank(); ++axis) {
            packed.shape[axis] = view.strides[axis] == 0 ? 1 : view.shape[axis];
        }
        size = lay_out_like(packed, view);
        is_verbatim = std::equal(packed.strides.begin(), packed.strides.end(), view.strides.begin(),
                                 [](int64_t dense, int64_t own) { return dense == std::abs(own); });
        if (is_verbatim) {
            view.origin = -tensor.lowest_offset();
        } else {
            view.strides = packed.strides;
        }
    }

    // Calls copy(element in `packed`, element in the tensor, bytes) for each contiguous run.
    template <class Copy>
    void for_each_run(char *packed, const Tensor &tensor, const Copy &copy) const {
        LoopNest nest;
        nest.origin = {packed, tensor.data()};
        nest.loops.push_back({tensor.element_size(), {1, 1}});
        for (int axis = 0; axis < view.rank(); ++axis) {
            if (view.strides[axis] != 0) {
                nest.loops.push_back(
                    {view.shape[axis], {view.strides[axis], tensor.byte_stride(axis)}});
            }
        }
        fold(nest);
        const bool has_runs = nest.loops[0].stride[1] == 1;
        const int first = has_runs ? 1 : 0;
        const int64_t run = has_runs ? nest.loops[0].extent : 1;
        for_each_iteration(nest.loops, first, nest.origin, 0, iteration_count(nest.loops, first),
                           [&](const Pointers &at) { copy(at[0], at[1], run); });
    }
};

}  // namespace

const View &Work::output(const Tensor &tensor) {
    View view = tensor.on_device() ? resident(tensor) : staged(tensor);
    require_apart_from_outputs(tensor, false);
    return outputs_.emplace_front(Output{tensor.name(), tensor.view(), std::move(view)}).view;
}

View Work::resident(const Tensor &tensor) const {
    const sylvite_buffer &buffer = *tensor.view().buffer;
    if (buffer.session.get() != &session_) {
        refuse("%s is in a buffer of another Vulkan context, but must be in one of this context's",
               tensor.name());
    }
    if (buffer.is_mapped && runs_at_once_) {
        refuse("%s is in a buffer that is mapped, but that must be unmapped first", tensor.name());
    }
    const int64_t offset = tensor.view().byte_offset;
    if (offset + tensor.lowest_offset() < 0 || offset + tensor.end_offset() > buffer.range->size) {
        refuse("%s covers bytes %" PRId64 " to %" PRId64 " of its buffer, but that has %" PRId64,
               tensor.name(), offset + tensor.lowest_offset(), offset + tensor.end_offset(),
               buffer.range->size);
    }
    View view = layout_of(tensor);
    view.buffer = buffer.range;
    view.origin = buffer.range->offset + offset;
    if (const int alignment = dtype_info(view.dtype).alignment; view.origin % alignment != 0) {
        refuse("%s starts at byte %" PRId64
               " of its VkBuffer, but %s elements must be aligned to %d",
               tensor.name(), view.origin, sylvite_dtype_name(view.dtype), alignment);
    }
    return view;
}

View Work::staged(const Tensor &tensor) {
    if (!runs_at_once_) {
        refuse("%s is on the host, but a batch runs later and needs it in a buffer", tensor.name());
    }
    HostImage image(tensor);
    image.view.buffer = allocate(image.size);
    return image.view;
}

// Two imports of one VkBuffer look unrelated to the operation's own check.
void Work::require_apart_from_outputs(const Tensor &tensor, bool may_be_out) const {
    const sylvite_buffer *mine = tensor.view().buffer;
    for (const Output &output : outputs_) {
        sylvite_buffer *outs = output.tensor.buffer;
        if (mine == nullptr || outs == nullptr || mine == outs ||
            mine->range->handle != outs->range->handle) {
            continue;
        }
        sylvite_tensor input_view = tensor.view();
        sylvite_tensor out_view = output.tensor;
        input_view.buffer = outs;
        input_view.byte_offset += mine->range->offset;
        out_view.byte_offset += outs->range->offset;
        (may_be_out ? require_same_view_or_disjoint : require_disjoint)(
            Tensor(output.name, &out_view), Tensor(tensor.name(), &input_view));
    }
}

View Work::input_or_out(const Tensor &tensor) {
    if (tensor.on_device()) {
        View view = resident(tensor);
        require_apart_from_outputs(tensor, true);
        return view;
    }
    View view = staged(tensor);
    const HostImage image(tensor);
    if (image.is_verbatim) {
        session_.write(*view.buffer, 0, tensor.data() + tensor.lowest_offset(), image.size);
        return view;
    }
    std::vector<char> packed(image.size);
    image.for_each_run(packed.data(), tensor, [](char *to, const char *from, int64_t size) {
        std::memcpy(to, from, size);
    });
    session_.write(*view.buffer, 0, packed.data(), image.size);
    return view;
}

View Work::input(const Tensor &tensor) {
    View view = input_or_out(tensor);
    if (tensor.on_device()) {
        require_apart_from_outputs(tensor, false);
    }
    return view;
}

View Work::input_or_immediate(const Tensor &tensor) {
    if (tensor.on_device() ||
        tensor.end_offset() - tensor.lowest_offset() > tensor.element_size()) {
        return input_or_out(tensor);
    }
    View view = layout_of(tensor);
    std::memcpy(&view.immediate, tensor.data(), tensor.element_size());
    return view;
}

void Work::record(const Launch &launch) {
    launch.record(*recorder_);
    call_.report_kernel(launch.shader().name);
}

void Work::deliver() {
    for (const Output &output : outputs_) {
        deliver(output);
    }
}

void Work::deliver(const Output &output) {
    const Tensor tensor(output.name, &output.tensor);
    if (tensor.on_device()) {
        return;
    }
    const HostImage image(tensor);
    if (image.is_verbatim) {
        return session_.read(*output.view.buffer, 0, tensor.data() + tensor.lowest_offset(),
                             image.size);
    }
    std::vector<char> packed(image.size);
    session_.read(*output.view.buffer, 0, packed.data(), image.size);
    image.for_each_run(packed.data(), tensor, [](const char *from, char *to, int64_t size) {
        std::memcpy(to, from, size);
    });
}

}  // namespace sylvite::internal::vulkan
