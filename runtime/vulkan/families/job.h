// A shader of the families with its operands, from which each family makes its launches.
#pragma once

#include "families/problem.h"
#include "generators/device/form.h"
#include "vulkan/work.h"

namespace sylvite::internal::vulkan {

using FamilyShader = sylvitek_family_shader;

struct Job {
    const FamilyShader *shader = nullptr;
    sylvite_dtype arithmetic = 0;
    sylvite_dtype lead_type = 0;
    int lead = 0;
    // In the shader's numbering. Each has the job's rank, or rank 0 and no buffer. Along an axis
    // that it does not have, its extent is 1.
    std::array<View, device::kMaxOperands> views;
    uint32_t outputs = 0, per_row = 0, in_pairs = 0;  // Bit i for operand i.
    Shape shape;
    Shape index_strides;  // Empty unless the shader reads the index.
    uint64_t first_index = 0;
    const uint32_t *scalars = nullptr;
    bool needs_flag = false;
    bool leaves_values = false;  // Of its rows, for a sum over them.
    int plane_count = 0;         // The values at each place of the planes that it reads.

    [[nodiscard]] int real_size() const { return dtype_info(arithmetic).size; }
    [[nodiscard]] bool is_given(int operand) const { return views[operand].buffer != nullptr; }
    [[nodiscard]] Dimension dimension(int axis) const;
    // Over the axes from `first` up to `end`, in their order.
    [[nodiscard]] Box box(int first, int end) const;

    void set_flag(const View &flag);
    // Where the shader would write, it then does not.
    void withhold_outputs();

    // Has no dimensions yet. The job must outlive it.
    [[nodiscard]] Launch launch(const Work &work) const;
};

// One call of a recipe: its shaders and scalars, and its tensors seen through folded loops.
class FamilyCall {
public:
    FamilyCall(Work &work, const Problem &problem);

    // Of the problem's own tensors, as the CPU folds them, so both agree on the order of terms.
    [[nodiscard]] Loop loop_over(int axis) const;

    // The main job, with an axis for each loop. `output_extents` are given where they differ.
    Job job_over(const Loops &loops, const Shape *output_extents = nullptr);

    const sylvitek_program &program;
    const sylvitek_program_shaders &shaders;

private:
    FamilyCall(Work &work, const Problem &problem, const sylvitek_program_shaders *all);
    View view_of(int operand, const Loops &loops, const Shape *output_extents);

    Work &work_;
    const Problem &problem_;
    std::array<uint32_t, device::kScalarWords> scalars_{};
};

inline bool has_bit(uint32_t mask, int bit) { return ((mask >> bit) & 1U) != 0; }

// Dense, with its first axis innermost, and `record` elements at each place.
View scratch(Work &work, sylvite_dtype type, const Shape &shape, int64_t record = 1);

// One word, which is zero.
View lowered_flag(Work &work);

// The most bits that device::kPieceBits can have so that some narrow operand moves in wider units,
// for pieces along dimension 0 of `inner`. `outer` has the launch's other dimensions.
int piece_bits_for(const Job &job, const Box &inner, const Box &outer);

// Makes each place of `inner` that many pieces.
void take_pieces(Launch &launch, const Job &job, int bits, Box &inner, const Box &outer);

void record_map(Work &work, const Job &job);
void record_along_axes(Work &work, const Problem &problem);
void record_windows(Work &work, const Problem &problem);

// The first `summed` axes of the job make a row. Returns what its rows left in the planes.
View record_rows(Work &work, const Job &job, int summed);

}  // namespace sylvite::internal::vulkan
