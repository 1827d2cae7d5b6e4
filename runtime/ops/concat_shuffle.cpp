#include <charconv>
#include <cstring>
#include <new>

#include "core/blocks.h"
#include "core/options.h"
#include "core/overlap.h"
#include "core/scratch.h"
#include "kernels/shuffle.h"
#include "move/move.h"
#include "move/relay.h"
#include "sylvite/shuffle.h"

namespace sylvite::internal {
namespace {

struct Input {
    Input(const sylvite_tensor *tensors, int64_t index) : x(named(index), tensors + index) {}

    const char *named(int64_t index) {
        std::memcpy(name.data(), "tensors[", 8);
        std::memcpy(std::to_chars(&name[8], &name[30], index).ptr, "]", 2);
        return name.data();
    }

    std::array<char, 32> name;
    Tensor x;
};

// The checked inputs, and how they join.
class Joined {
public:
    Joined(const sylvite_tensor *tensors, int64_t count,
           const sylvite_concat_shuffle_options &options)
        : count_(checked_count(count)), storage_(saturating_product(count, sizeof(Input))),
          inputs_(reinterpret_cast<Input *>(storage_.data())) {
        require_pointer("tensors", tensors);
        require_reserved(options.reserved == 0);
        for (int64_t index = 0; index < count; ++index) {
            new (inputs_ + index) Input(tensors, index);
        }
        const Tensor &first = inputs_->x;
        axis = checked_axis("axis", options.axis, first);
        for (int other = 0; other < first.rank(); ++other) {
            shape.push_back(other == axis ? 0 : first.extent(other));
        }
        for (const Input &input : *this) {
            join(input.x, first);
        }
        groups = options.groups != 0 ? options.groups : count;
        if (groups < 1 || shape[axis] % groups != 0) {
            refuse("groups is %" PRId64 "%s, but must be a positive divisor of the %" PRId64
                   " channels",
                   groups, options.groups == 0 ? " (the number of tensors)" : "", shape[axis]);
        }
        group_size = shape[axis] / groups;
    }

    [[nodiscard]] const Input *begin() const { return inputs_; }
    [[nodiscard]] const Input *end() const { return inputs_ + count_; }
    [[nodiscard]] int64_t count() const { return count_; }

    // An input gives the end of a group, whole groups, and the start of one.
    void for_each_part(RearrangeProblem::Visit visit) const {
        int64_t group = 0;
        int64_t member = 0;
        for (const Input &input : *this) {
            for (int64_t left = input.x.extent(axis); left > 0;) {
                const int64_t members = std::min(left, group_size - member);
                const int64_t whole = members == group_size && left > members ? left / members : 1;
                visit({&input.x,
                       {{whole, axis, 1, axis, members}, {members, axis, groups, axis, 1}},
                       (member * groups) + group,
                       input.x.extent(axis) - left});
                left -= whole * members;
                member += members;
                if (member == group_size) {
                    member = 0;
                    group += whole;
                }
            }
        }
    }

    int axis;
    Shape shape;
    int64_t groups;
    int64_t group_size;

private:
    static int64_t checked_count(int64_t count) {
        if (count < 1) {
            refuse("tensors has %" PRId64 " entries, but must have at least one", count);
        }
        return count;
    }

    void join(const Tensor &x, const Tensor &first) {
        require_dtype(x, first.dtype());
        bool fits = x.rank() == first.rank();
        for (int other = 0; fits && other < x.rank(); ++other) {
            fits = other == axis || x.extent(other) == shape[other];
        }
        if (!fits) {
            refuse("%s has shape %s, but must match the shape %s of %s apart from axis %d",
                   x.name(), x.shape_text().c_str(), first.shape_text().c_str(), first.name(),
                   axis);
        }
        if (__builtin_add_overflow(shape[axis], x.extent(axis), &shape[axis])) {
            refuse("%s has shape %s, but the joined extent must fit 64 bits", x.name(),
                   x.shape_text().c_str());
        }
    }

    int64_t count_;
    Scratch storage_;
    Input *inputs_;
};

// Where channels are neighbours in the output, each part alone would write a little of every line.
// So a tile of the joined tensor is put together in the L1 cache, and shuffled from there.
class ThroughTiles {
public:
    ThroughTiles(const Joined &joined, const Tensor &out)
        : joined_(joined), out_(out), size_(out.element_size()) {
        by_planes_ = std::all_of(joined.begin(), joined.end(), [&](const Input &input) {
            return input.x.extent(joined.axis) % joined.group_size == 0;
        });
        for (int axis = out.rank() - 1; axis >= 0; --axis) {
            if (axis != joined.axis || by_planes_) {
                walk_.push_back({axis, axis == joined.axis ? joined.group_size : out.extent(axis)});
            }
        }
        walk_.sort([&](const Step &a, const Step &b) {
            return std::abs(out_stride(a)) < std::abs(out_stride(b));
        });
        merge_neighbours();
    }

    [[nodiscard]] bool suits() const {
        const int64_t row = (by_planes_ ? joined_.groups : joined_.shape[joined_.axis]) * size_;
        return row <= 8 * kTileBytes;
    }

    void run(Call &call) const {
        const int64_t cost = saturating_product(out_.count(), 3 * size_);
        share_out(call, nest_over(out_).loops, cost,
                  [&](const Slice &slice) { return run_slice(call, slice); });
    }

private:
    static constexpr int64_t kTileBytes = 8192;

    // A loop that is cut into tiles. Along the joined axis it runs over a group's members.
    struct Step {
        int axis;
        int64_t extent;
    };

    [[nodiscard]] int64_t out_stride(const Step &step) const {
        return out_.byte_stride(step.axis) * (step.axis == joined_.axis ? joined_.groups : 1);
    }

    void merge_neighbours() {
        const auto continues = [&](const Step &inner, const Step &outer) {
            return out_stride(inner) * inner.extent == out_stride(outer) &&
                   std::all_of(joined_.begin(), joined_.end(), [&](const Input &input) {
                       return input.x.byte_stride(inner.axis) * inner.extent ==
                              input.x.byte_stride(outer.axis);
                   });
        };
        for (int level = 0; level < walk_.size();) {
            if (walk_[level].extent == 1) {
                walk_.take(level);
            } else if (level > 0 && continues(walk_[level - 1], walk_[level])) {
                walk_[level - 1].extent *= walk_.take(level).extent;
            } else {
                ++level;
            }
        }
    }

    // The walk from `x` to the output.
    [[nodiscard]] CopyNest nest_over(const Tensor &x, const Slice &slice = {-1, 0, 0}) const {
        CopyNest nest{{}, out_.data(), x.data(), out_.element_size()};
        for (const Step &step : walk_) {
            nest.loops.push_back({step.extent, out_stride(step), x.byte_stride(step.axis)});
        }
        slice.narrow(nest);
        return nest;
    }

    [[nodiscard]] const char *run_slice(const Call &call, const Slice &slice) const {
        const int64_t groups = joined_.groups;
        const int64_t members = by_planes_ ? 1 : joined_.group_size;
        const CopyNest whole = nest_over(out_, slice);
        const RowTiles tiles = by_planes_
                                   ? RowTiles(whole.loops, size_, kTileBytes / groups)
                                   : RowTiles(whole.loops, groups * members * size_, kTileBytes);
        const int64_t group_stride = by_planes_ ? tiles.tile_bytes : members * size_;
        const int64_t bytes = round_up(tiles.tile_bytes * (by_planes_ ? groups : 1), kLineBytes);
        const int64_t channel_stride = out_.byte_stride(joined_.axis);
        const bool stream = should_stream_copy(out_) && channel_stride == size_;
        const Scratch scratch(stream ? 2 * bytes : bytes);
        Relay relay(tiles.tiles, joined_.count() + 2);

        // A channel of the joined tensor is a plane of the tile, or a place in each row.
        const int64_t per_channel = by_planes_ ? joined_.group_size : 1;
        const int64_t stride = by_planes_ ? group_stride : size_;
        char *place = scratch.data();
        for (const Input &input : joined_) {
            if (const int64_t count = input.x.extent(joined_.axis) / per_channel; count > 0) {
                CopyNest gather = tiles.between(nest_over(input.x, slice), place, nullptr);
                gather.add({count, stride, input.x.byte_stride(joined_.axis) * per_channel});
                relay.add(call, gather, Relay::kFromTensor);
                place += count * stride;
            }
        }

        CopyNest shuffle = tiles.between(whole, nullptr, scratch.data());
        CopyNest scatter = whole;
        if (stream) {
            scatter.from = shuffle.to = scratch.data() + bytes;
            for (int level = 0; level < whole.loops.size(); ++level) {
                scatter.loops[level].from = shuffle.loops[level].to =
                    tiles.strides[level] * (by_planes_ ? groups : 1);
            }
            scatter.add({groups * members, size_, size_});
        }
        shuffle.add({groups, channel_stride, group_stride});
        shuffle.add({members, channel_stride * groups, size_});
        const char *kernel =
            relay.add(call, shuffle, stream ? Relay::kWithinScratch : Relay::kToTensor);
        if (stream) {
            relay.add(call, scatter, Relay::kToTensor, true);
        }
        relay.run();
        return kernel;
    }

    const Joined &joined_;
    const Tensor &out_;
    int64_t size_;
    // Each input is whole groups. Then a tile has a plane for each group, which is the simplest to
    // interleave, and otherwise rows of all channels.
    bool by_planes_;
    FixedVector<Step, SYLVITE_MAX_RANK> walk_;
};

// Inputs that are alike, evenly spaced and near enough for a kernel are one tensor with an axis
// more. Returns false, having done nothing, for any others.
bool move_as_one(Call &call, const Joined &joined, const Tensor &out) {
    const Tensor &first = joined.begin()->x;
    const auto distance_to = [&](const Tensor &x) {
        return static_cast<int64_t>(reinterpret_cast<uintptr_t>(x.data()) -
                                    reinterpret_cast<uintptr_t>(first.data()));
    };
    const int64_t spacing = joined.count() > 1 ? distance_to(joined.begin()[1].x) : 0;
    if (joined.groups % joined.count() != 0 || spacing % out.element_size() != 0 ||
        saturating_product(joined.count(), std::abs(spacing)) >= kKernelSpan) {
        return false;
    }
    for (int64_t index = 1; index < joined.count(); ++index) {
        const Tensor &x = joined.begin()[index].x;
        bool is_alike = distance_to(x) == index * spacing;
        for (int axis = 0; axis < x.rank(); ++axis) {
            is_alike &=
                x.extent(axis) == first.extent(axis) && x.stride(axis) == first.stride(axis);
        }
        if (!is_alike) {
            return false;
        }
    }
    const int64_t groups_each = joined.groups / joined.count();
    const int64_t to = out.byte_stride(joined.axis);
    const int64_t from = first.byte_stride(joined.axis);
    CopyNest nest = copy_between(out, first, 1U << joined.axis);
    nest.add({joined.count(), to * groups_each, spacing});
    nest.add({groups_each, to, from * joined.group_size});
    nest.add({joined.group_size, to * joined.groups, from});
    move(call, nest, should_stream_copy(out));
    return true;
}

void run_on_cpu(Call &call, const Joined &joined, const Tensor &out) {
    constexpr int64_t kFewElements = 256;
    call.plan_by({&sylvitek_shuffle_grain});
    if (move_as_one(call, joined, out)) {
        return;
    }
    if (out.count() > kFewElements && joined.count() > 1 && joined.groups > 1 &&
        std::abs(out.byte_stride(joined.axis)) < kLineBytes / 2) {
        if (const ThroughTiles tiles(joined, out); tiles.suits()) {
            tiles.run(call);
            return;
        }
    }
    joined.for_each_part([&](const Rearrangement &part) {
        CopyNest nest = nest_of(out, part);
        move(call, nest, should_stream_copy(out));
    });
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_concat_shuffle(sylvite_context *context, const sylvite_tensor *tensors,
                                      int64_t count, const sylvite_tensor *out,
                                      const sylvite_concat_shuffle_options *options) {
    return run_operation("concat_shuffle", context, [&](Call &call) {
        const Joined joined(tensors, count,
                            read_options(options, sylvite_concat_shuffle_defaults()));
        for (const Input &input : joined) {
            call.admit(input.x);
        }
        const Tensor output = call.tensor("out", out);
        require_dtype(output, joined.begin()->x.dtype());
        require_shape(output, joined.shape.begin(), joined.shape.size());
        require_distinct_elements(output);
        for (const Input &input : joined) {
            require_disjoint(output, input.x);
        }
        if (output.empty()) {
            return;
        }
        if (Device *device = call.device()) {
            const auto parts = [&](RearrangeProblem::Visit visit) { joined.for_each_part(visit); };
            device->run(call, RearrangeProblem{output, parts});
        } else {
            run_on_cpu(call, joined, output);
        }
    });
}

sylvite_status sylvite_concat_shuffle_describe(const sylvite_tensor *tensors, int64_t count,
                                               sylvite_tensor *out,
                                               const sylvite_concat_shuffle_options *options) {
    return guarded([&] {
        const Joined joined(tensors, count,
                            read_options(options, sylvite_concat_shuffle_defaults()));
        const auto is_smaller = [](const Input &a, const Input &b) {
            return a.x.count() < b.x.count();
        };
        const Tensor &model = std::max_element(joined.begin(), joined.end(), is_smaller)->x;
        Shape strides;
        for (int axis = 0; axis < model.rank(); ++axis) {
            strides.push_back(model.stride(axis));
        }
        require_pointer("out", out) = dense_in_order(joined.shape, strides, model.dtype());
    });
}
