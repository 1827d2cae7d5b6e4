#include "vulkan/families/job.h"

#include <cstring>

#include "core/arithmetic.h"
#include "families/grid.h"
#include "families/scalars.h"
#include "families/signatures.h"
#include "kernels/all.h"

extern "C" {
#define SYLVITE_DECLARE(unit) extern const sylvitek_shader_source sylvitek_shaders_##unit[];
SYLVITEK_FOR_EACH_UNIT(SYLVITE_DECLARE)
#undef SYLVITE_DECLARE
}

namespace sylvite::internal::vulkan {
namespace {

const sylvitek_program_shaders *shaders_of(const sylvitek_operation &operation) {
    const char *name = operation.vulkan.name;
#define SYLVITE_LIST(unit) sylvitek_shaders_##unit,
    for (const sylvitek_shader_source *entry : {SYLVITEK_FOR_EACH_UNIT(SYLVITE_LIST)}) {
        for (; name != nullptr && entry->name != nullptr; ++entry) {
            if (std::strcmp(entry->name, name) == 0) {
                return entry->programs;
            }
        }
    }
#undef SYLVITE_LIST
    if (operation.vulkan.programs == nullptr) {
        fail(SYLVITE_UNSUPPORTED, "%s was built without Vulkan", operation.name);
    }
    return operation.vulkan.programs;
}

void write_scalars(const Problem &problem, const sylvitek_program &program, uint32_t *words) {
    const Scalars scalars(problem, program);
    for (int i = 0; i < program.scalar_count; ++i, words += 2) {
        const int type = program.scalars[i].type;
        std::memcpy(words, &scalars[i], type == SYLVITE_BOOL ? 1 : dtype_info(type).size);
    }
}

// The bits of packing_field() that the operand allows, up to `most`.
int packing_of(const Job &job, int operand, int most, const Box &inner, const Box &outer) {
    const View &view = job.views[operand];
    if (!view.buffer || has_bit(job.per_row, operand) || operand == device::kPlanes) {
        return 0;
    }
    const int halves = has_bit(job.in_pairs, operand) ? 1 : 0;
    const int size = view.element_size();
    int bits = inner.dimensions[0].step[operand] == size ? most : halves;
    for (; bits > halves; --bits) {
        const int unit = size << (bits - halves);
        if (unit <= 4 && view.origin % unit == 0 && inner.is_aligned(operand, unit, 1) &&
            outer.is_aligned(operand, unit, 0)) {
            break;
        }
    }
    return bits;
}

}  // namespace

Dimension Job::dimension(int axis) const {
    Dimension own = {shape[axis], {}, false};
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        own.step[operand] = views[operand].rank() > axis ? views[operand].strides[axis] : 0;
    }
    own.step[kIndex] = index_strides.empty() ? 0 : index_strides[axis];
    return own;
}

Box Job::box(int first, int end) const {
    Box own;
    for (int axis = first; axis < end; ++axis) {
        own.dimensions.push_back(dimension(axis));
    }
    return own;
}

void Job::set_flag(const View &flag) {
    if (shader->flag >= 0) {
        views[shader->flag] = flag;
    }
}

void Job::withhold_outputs() {
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        if (has_bit(outputs, operand)) {
            views[operand] = {};
        }
    }
}

Launch Job::launch(const Work &work) const {
    static const View absent = constant_view(0, SYLVITE_F32);
    Launch own = work.launch(*shader->row, {&absent});
    own.operands.truncate(0);
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        const bool is_used = shader->types[operand] != 0 && views[operand].dtype != 0;
        const View &view = is_used ? views[operand] : absent;
        const int size = view.element_size();
        own.operands.push_back({&view, size, {0, size - 1}});
        own.box.origin[operand] = view.origin;
        if (is_used && operand != device::kPlanes) {
            if (!has_bit(shader->types[operand], view.dtype)) {
                fail(SYLVITE_UNSUPPORTED, "the kernel %s takes no %s", own.shader().name,
                     sylvite_dtype_name(view.dtype));
            }
            set(own.arguments, device::type_field(operand), view.dtype);
            set(own.arguments, device::unit_field(operand), ceil_log2(size));
        }
    }
    set(own.arguments, device::kLeadType, lead_type);
    set(own.arguments, device::kNeedsFlag, needs_flag);
    own.arguments.one = 1;
    own.scalars = scalars;
    own.first_index = index_strides.empty() ? 0 : first_index;
    own.constants.lanes = static_cast<int32_t>(
        std::min<int64_t>(own.shader().workgroup_size, work.limits().workgroup_size));
    return own;
}

FamilyCall::FamilyCall(Work &work, const Problem &problem)
    : FamilyCall(work, problem, shaders_of(problem.operation)) {}

FamilyCall::FamilyCall(Work &work, const Problem &problem, const sylvitek_program_shaders *all)
    : program(problem.program(work.has_f64(), all)),
      shaders(all[&program - problem.operation.programs]), work_(work), problem_(problem) {
    write_scalars(problem, program, scalars_.data());
    if (program.wide != nullptr) {
        write_scalars(problem, *program.wide, &scalars_[size_t{2} * device::kFirstWideScalar]);
    }
}

Loop FamilyCall::loop_over(int axis) const {
    Loop loop = {problem_.shape[axis], {}};
    for (int operand = 0; operand < problem_.operation.operand_count; ++operand) {
        loop.stride[operand] = problem_.byte_stride(operand, axis);
    }
    loop.stride[kCounter] = shaders.main->uses_index != 0 ? problem_.index_stride(axis) : 0;
    return loop;
}

View FamilyCall::view_of(int operand, const Loops &loops, const Shape *output_extents) {
    const sylvitek_operand &own = problem_.operation.operands[operand];
    const Tensor *given = problem_.tensors[operand];
    if (given == nullptr) {
        return own.is_output != 0 ? View() : constant_view(own.if_absent, program.arithmetic);
    }
    if (given->empty()) {
        return {};
    }
    sylvite_tensor folded = given->view();
    folded.rank = loops.size();
    for (int axis = 0; axis < loops.size(); ++axis) {
        const Loop &loop = loops[axis];
        const int64_t extent = own.is_output != 0 && output_extents != nullptr
                                   ? (*output_extents)[axis]
                                   : loop.extent / (axis == 0 && own.in_pairs != 0 ? 2 : 1);
        folded.shape[axis] = loop.stride[operand] == 0 ? 1 : extent;
        folded.strides[axis] = loop.stride[operand] / given->element_size();
    }
    const Tensor tensor(given->name(), &folded);
    return own.is_output != 0                 ? work_.output(tensor)
           : problem_.operation.in_place != 0 ? work_.input_or_immediate(tensor)
                                              : work_.input(tensor);
}

Job FamilyCall::job_over(const Loops &loops, const Shape *output_extents) {
    const sylvitek_operation &operation = problem_.operation;
    const int count = operation.operand_count;
    const int inputs = input_count(operation);
    Job job;
    job.shader = shaders.main;
    job.arithmetic = program.arithmetic;
    job.lead_type = program.types[operation.lead];
    job.lead = operation.lead + count - inputs;
    job.first_index = problem_.index_offset;
    job.scalars = scalars_.data();
    for (int number = 0; number < count; ++number) {
        const int operand = (number + inputs) % count;
        const sylvitek_operand &own = operation.operands[operand];
        job.views[number] = view_of(operand, loops, output_extents);
        job.outputs |= uint32_t{own.is_output} << number;
        job.per_row |= (own.shape == SYLVITEK_PER_ROW ? 1U : 0U) << number;
        job.in_pairs |= uint32_t{own.in_pairs} << number;
    }
    for (const Loop &loop : loops) {
        job.shape.push_back(loop.extent);
        if (shaders.main->uses_index != 0) {
            job.index_strides.push_back(loop.stride[kCounter]);
        }
    }
    return job;
}

View scratch(Work &work, sylvite_dtype type, const Shape &shape, int64_t record) {
    View view;
    view.dtype = type;
    view.shape = shape;
    int64_t size = view.element_size() * record;
    for (const int64_t extent : shape) {
        view.strides.push_back(extent == 1 ? 0 : size);
        size = saturating_product(size, std::max<int64_t>(extent, 1));
    }
    view.buffer = work.allocate(size);
    return view;
}

View lowered_flag(Work &work) {
    View flag = scratch(work, SYLVITE_U32, {});
    record_copy(work, flag, constant_view(0, SYLVITE_F32));
    return flag;
}

int piece_bits_for(const Job &job, const Box &inner, const Box &outer) {
    if (inner.dimensions.empty() || inner.dimensions[0].extent == 0) {
        return 0;
    }
    const int most = std::min(__builtin_ctzll(inner.dimensions[0].extent), 2);
    int bits = 0;
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        bits = std::max(bits, packing_of(job, operand, most, inner, outer));
    }
    return bits;
}

void take_pieces(Launch &launch, const Job &job, int bits, Box &inner, const Box &outer) {
    if (bits == 0) {
        return;
    }
    set(launch.arguments, device::kPieceBits, bits);
    Steps &step = inner.dimensions[0].step;
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        if (!launch.operands[operand].view->buffer) {
            continue;
        }
        const int packing = packing_of(job, operand, bits, inner, outer);
        const int halves = has_bit(job.in_pairs, operand) ? 1 : 0;
        const int64_t between_units = step[operand] * (1 << (packing - halves));
        if (packing != 0) {
            const int64_t unit = launch.operands[operand].unit << (packing - halves);
            launch.set_unit(operand, unit);
            set(launch.arguments, device::unit_field(operand), ceil_log2(unit));
            set(launch.arguments, device::packing_field(operand), packing);
        }
        launch.operands[operand].reach(1 << (bits - packing), between_units);
        launch.arguments.piece_stride[operand] =
            static_cast<uint32_t>(between_units / launch.operands[operand].unit);
        step[operand] = between_units * (1 << (bits - packing));
    }
    launch.arguments.piece_stride[kIndex] = static_cast<uint32_t>(step[kIndex]);
    step[kIndex] <<= bits;
    inner.dimensions[0].extent >>= bits;
}

void record(Work &work, const Problem &problem) {
    if (problem.operation.family != SYLVITEK_MAP) {
        return (problem.operation.family == SYLVITEK_WINDOW ? record_windows
                                                            : record_along_axes)(work, problem);
    }
    FamilyCall call(work, problem);
    Loops loops;
    for (int axis = problem.shape.size() - 1; axis >= 0; --axis) {
        loops.push_back(call.loop_over(axis));
    }
    record_map(work, call.job_over(loops));
}

}  // namespace sylvite::internal::vulkan
