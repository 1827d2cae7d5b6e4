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
    Workspace workspace;
    Site site = {call, scalars, {}, workspace, true};
    site.hints.streams = should_stream(problem, stage, operands);
    Loops loops;
    if (operands.lie_in_one_run(loops)) {
        const Loops none;
        return share_map(site, stage, {operands.origins, loops, none},
                         {{0, loops[0].extent}, {0, 1}}, operands.element_bytes());
    }
    for (int axis = problem.shape.size() - 1; axis >= 0; --axis) {
        loops.push_back(operands.loop_over(axis));
    }
    map_loops(site, stage, operands.origins, loops, operands.element_bytes());
}

}  // namespace
}  // namespace sylvite::internal

sylvite_status sylvitek_run_map(const sylvitek_operation *operation, sylvite_context *context,
                                const sylvite_tensor *const *tensors, const void *options) {
    using namespace sylvite::internal;
    return run_family<map_on_cpu>(operation, context, tensors, options);
}
