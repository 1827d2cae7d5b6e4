// What one shader of a family computes: a program's graphs, for every type that it serves.
#pragma once

#include <optional>
#include <set>

#include "generators/families/gpu/workgroup.h"
#include "generators/recipe/expression.h"
#include "generators/recipe/program.h"

namespace sylvite::families::gpu {

using recipe::Type;
using recipe::Value;
using namespace recipe::detail;

// A kOperand from this index on is a row's value that another shader left in the planes.
constexpr int kFirstLeftValue = SYLVITEK_FIRST_PLANE;

struct Result {
    int operand;  // In the shader's numbering.
    const Node *node;
    bool is_per_row;
};

// The ordinary graph or the wide one.
struct Version {
    std::vector<Result> results;
    const Node *doubt = nullptr;
    Nodes left;  // The values of rows that it leaves in the planes, after those of other versions.
    Nodes scalars;
    std::vector<Nodes> passes;  // Sums and maxima that are taken together, in their order.

    [[nodiscard]] Nodes roots() const;
    // The place of one of them in all passes, and their number.
    [[nodiscard]] int number_of(const Node *sum) const;
    [[nodiscard]] int sum_count() const { return number_of(nullptr); }
};

struct Job {
    sylvitek_family family;
    bool is_strided;
    Type arithmetic;
    int operand_count, first_output;
    // By the shader's numbering; empty for what it does not touch.
    std::array<std::set<Type>, device::kMaxOperands> types;
    std::array<bool, device::kMaxOperands> in_pairs;
    // Numbers that no operand has, or -1. The flag is one word, set if any result is in doubt.
    int flag = -1, left_values = -1;
    // The recipe's own name for the leading input's type, and the types that this stands for.
    Type lead_type;
    std::set<Type> lead_types;

    std::vector<Version> versions;  // The wide one is second, if there is one.
    Nodes vector_checks;
    // Everything that it rounds comes from arithmetic, which makes any NaN quiet.
    bool has_only_quiet_nans;

    [[nodiscard]] int operand_of(const Node *leaf) const;
    [[nodiscard]] int operand_of(int index) const {
        return (index + operand_count - first_output) % operand_count;
    }
    [[nodiscard]] bool has(int operand) const { return !types[operand].empty(); }
    [[nodiscard]] bool uses_index() const;
    [[nodiscard]] Halide::Type real() const { return real_type(arithmetic); }
    [[nodiscard]] Halide::Type type_of(const Node *node) const;
    // Its operands, and the index if it reads that.
    [[nodiscard]] std::vector<int> tracks() const;
    // The values of rows in a version that its elements need, which threads therefore share.
    [[nodiscard]] Nodes shared_values(const Version &version) const;
    [[nodiscard]] int left_count() const;

    // `leaf` answers for operands, indices, reductions and whatever else is already known.
    [[nodiscard]] Exprs evaluate(const Nodes &roots,
                                 const std::function<Expr(const Node *)> &leaf) const;

    // Equal for two jobs if they differ in nothing but their types.
    [[nodiscard]] std::string content() const;
    void take_types_of(const Job &other);
};

inline bool is_operand(const Node *node) {
    return node->op == Op::kOperand || node->op == Op::kBits;
}

inline int place_in(const Nodes &nodes, const Node *node) {
    const auto found = std::find(nodes.begin(), nodes.end(), node);
    return found != nodes.end() ? static_cast<int>(found - nodes.begin()) : -1;
}

struct Jobs {
    Job main;
    // Takes rows: the sums over rows, or the long windows of a recipe that is one sum.
    std::optional<Job> second;
};

Jobs jobs_of(const Signature &signature, const Program &program);

// Lets a launch of the job depend on the flag.
void give_flag(Job &job);

// The algorithms.
void define_elements(Workgroup &group, const Job &job);
void define_rows(Workgroup &group, const Job &job);
void define_join(Workgroup &group, Type arithmetic);

}  // namespace sylvite::families::gpu
