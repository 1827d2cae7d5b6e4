// The map family on the CPU.
#include "families/stage.h"

namespace sylvite::internal {
namespace {

void map_on_cpu(Call &call, const Problem &problem) {
    const sylvitek_program &program = problem.program(true);
    const sylvitek_stage &stage = program.stages[0];
    const Scalars scalars(problem, program);
    const Operands operands(call, problem, program);
    call.choose(*stage.map);
    Loops loops;
    for (int axis = problem.shape.size() - 1; axis >= 0; --axis) {
        loops.push_back(operands.loop_over(axis));
    }
    Workspace workspace;
    map_loops({call, scalars, {}, workspace, true}, stage, operands.origins, loops,
              operands.element_bytes());
}

}  // namespace
}  // namespace sylvite::internal

sylvite_status sylvitek_run_map(const sylvitek_operation *operation, sylvite_context *context,
                                const sylvite_tensor *const *tensors, const void *options) {
    using namespace sylvite::internal;
    return run_family<map_on_cpu>(operation, context, tensors, options);
}
