// A recipe for one combination of types, cut into stages. runtime/families/operation.h explains the
// words; these are the same things with their nodes attached.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "generators/recipe/range.h"

namespace sylvite::recipe::detail {

struct Port {
    int slot;
    Type type;
    sylvitek_role role;
    const Node *node;  // The leaf that it supplies, or the value or reduction that it receives.
    bool in_pairs = false;
};

struct Stage {
    sylvitek_stage_kind kind = SYLVITEK_ELEMENTS;
    std::vector<Port> inputs, outputs;
    Nodes scalars;
    bool uses_index = false;
    bool adds_as_it_is = false;  // A window sum whose terms an earlier stage wrote.

    [[nodiscard]] bool is_map() const { return kind <= SYLVITEK_ROW_VALUES; }
    // What its kernel computes for each element: the outputs' values, or their terms.
    [[nodiscard]] Nodes roots() const;
};

struct Program {
    Type arithmetic = Type::f32;
    Types types;
    uint32_t converts = 0;
    std::map<int, int> fixed;  // The values that it needs options to have, by their indices.
    bool rarely_runs = false;
    bool is_wide = false;
    Graph graph;
    // Every node that the runtime works out, each after its inputs.
    Nodes scalars;
    // In the order in which they run. A back end may also fuse them, or work from the graph.
    std::vector<Stage> stages;
    std::optional<Stage> whole_rows;
    int plane_count = 0;
    int doubt = 0;
    std::shared_ptr<Program> wide;
};

// One for each combination of types that gets kernels. Throws a Mistake if the recipe does not suit
// its family.
std::vector<Program> programs_of(const Signature &signature);

// Fills in the stages, scalars and planes of a program that has its graph.
void cut_into_stages(const Signature &signature, Program &program);

}  // namespace sylvite::recipe::detail
