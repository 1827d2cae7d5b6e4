#include "generators/families/gpu/job.h"

#include <sstream>

#include "generators/families/gpu/operands.h"

namespace sylvite::families::gpu {
namespace {

static_assert(device::kFirstWideScalar == SYLVITEK_MOST_SCALARS);

Nodes all_nodes(const Job &job) {
    Nodes roots = job.vector_checks;
    for (const Version &version : job.versions) {
        const Nodes own = version.roots();
        roots.insert(roots.end(), own.begin(), own.end());
    }
    return in_order(roots);
}

bool rounds_to_lead(const Job &job, const Node *node) {
    return node->name == std::string("round_to_") + name_of(job.lead_type);
}

void add_once(Nodes &nodes, const Node *node) {
    if (place_in(nodes, node) < 0) {
        nodes.push_back(node);
    }
}

// Its own, and those that Problem::program() may have converted to it.
std::set<Type> types_served(const Signature &signature, const Program &program, int operand) {
    std::set<Type> served = {program.types[operand]};
    const bool is_lead = operand == signature.lead || signature.type_of(operand) == signature.lead;
    const bool has_program_for_each = signature.combinations.empty() && !signature.f64_rule;
    for (const Type type : signature.types_of(operand)) {
        const bool is_elsewhere = is_lead && (has_program_for_each || type == Type::f64);
        if (((program.converts >> operand) & 1U) != 0 && !is_elsewhere &&
            (is_float(type) || stored_type(type).bits() < 64)) {
            served.insert(type);
        }
    }
    if (signature.operands[operand].optional && ((program.converts >> operand) & 1U) != 0) {
        served.insert(program.arithmetic);
    }
    served.erase(Type::none);
    return served;
}

// The row values that the terms of sums over rows read.
Nodes values_for_other_rows(const Graph &graph) {
    const auto is_of_rows = [](const Node *node) { return node->level == Level::kRow; };
    Nodes values;
    for (const Node *result : graph.results) {
        for (const Node *node :
             in_order(result->op == Op::kSumOverRows ? result->in : Nodes(), is_of_rows)) {
            if (is_of_rows(node)) {
                add_once(values, node);
            }
        }
    }
    return values;
}

// The sum of the same term along rows, where `left` are read from the planes from `first` on.
const Node *as_row_sum(const Node *sum, const Nodes &left, int first) {
    std::map<const Node *, Value> done;
    const auto is_left = [&](const Node *node) { return place_in(left, node) >= 0; };
    for (const Node *node : in_order(sum->in, is_left)) {
        if (is_left(node)) {
            Node leaf;
            leaf.op = Op::kOperand;
            leaf.kind = node->kind;
            leaf.index = kFirstLeftValue + first + place_in(left, node);
            leaf.level = Level::kElement;
            leaf.on_host = false;
            done.emplace(node, Value(make(leaf)));
            continue;
        }
        std::vector<Value> in;
        for (const Node *input : node->in) {
            in.push_back(done.at(input));
        }
        done.emplace(node, rebuilt(node, in));
    }
    return recipe::sum(done.at(sum->in[0])).node();
}

// NOLINTNEXTLINE(misc-no-recursion): through selections.
bool is_computed(const Job &job, const Node *node) {
    if (node->is(Step::kSelect)) {
        return is_computed(job, node->in[1]) && is_computed(job, node->in[2]);
    }
    return node->is(Step::kConstant) || node->op == Op::kSum || node->op == Op::kWindowSum ||
           rounds_to_lead(job, node) ||
           (node->op == Op::kStep && node->step >= Step::kAdd && node->step <= Step::kDivide);
}

// Finds the passes, and forgets the types of operands that nothing touches.
void complete(Job &job) {
    std::set<int> touched = {device::kPlanes};
    job.has_only_quiet_nans = job.family != SYLVITEK_MAP;
    for (const Result &result : job.versions[0].results) {
        job.has_only_quiet_nans &= is_computed(job, result.node);
    }
    for (const Node *node : in_order(job.versions[0].roots())) {
        job.has_only_quiet_nans &= !rounds_to_lead(job, node) || is_computed(job, node->in[0]);
    }
    for (Version &version : job.versions) {
        std::map<std::pair<int, int>, Nodes> passes;
        for (const Node *node : in_order(version.roots())) {
            if (node->op >= Op::kSum && place_in(job.vector_checks, node) < 0) {
                passes[{node->phase, node->index}].push_back(node);
            } else if (is_operand(node)) {
                touched.insert(job.operand_of(node));
            }
        }
        for (const auto &pass : passes) {
            version.passes.push_back(pass.second);
        }
        if (job.family != SYLVITEK_ALONG_AXES && passes.empty()) {
            version.passes.emplace_back();
        }
        for (const Result &result : version.results) {
            touched.insert(result.operand);
        }
    }
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        if (touched.count(operand) == 0) {
            job.types[operand].clear();
        }
    }
}

// Takes the number of an operand that the job does not touch.
int spare_operand(Job &job, Type type) {
    for (int operand = device::kPlanes - 1; operand >= 0; --operand) {
        if (!job.has(operand)) {
            job.types[operand] = {type};
            return operand;
        }
    }
    throw Mistake("it has too many operands to leave Vulkan a buffer for its sums");
}

}  // namespace

Nodes Version::roots() const {
    Nodes nodes = left;
    for (const Result &result : results) {
        nodes.push_back(result.node);
    }
    if (doubt != nullptr) {
        nodes.push_back(doubt);
    }
    return nodes;
}

int Version::number_of(const Node *sum) const {
    int before = 0;
    for (const Nodes &pass : passes) {
        if (place_in(pass, sum) >= 0) {
            return before + place_in(pass, sum);
        }
        before += static_cast<int>(pass.size());
    }
    return before;
}

int Job::operand_of(const Node *leaf) const {
    return leaf->index >= kFirstLeftValue ? left_values : operand_of(leaf->index);
}

bool Job::uses_index() const {
    const Nodes nodes = all_nodes(*this);
    return std::any_of(nodes.begin(), nodes.end(),
                       [](const Node *node) { return node->op == Op::kIndex; });
}

Halide::Type Job::type_of(const Node *node) const {
    return node->kind == recipe::Kind::condition ? Halide::Bool()
                                                 : stored_type(holder_of(node, arithmetic));
}

std::vector<int> Job::tracks() const {
    std::vector<int> all;
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        if (has(operand)) {
            all.push_back(operand);
        }
    }
    if (uses_index()) {
        all.push_back(device::kIndex);
    }
    return all;
}

Nodes Job::shared_values(const Version &version) const {
    Nodes used;
    for (const Node *node : in_order(version.roots())) {
        if (node->level == Level::kElement) {
            used.insert(used.end(), node->in.begin(), node->in.end());
        }
    }
    for (const Result &result : version.results) {
        if (!result.is_per_row) {
            used.push_back(result.node);
        }
    }
    Nodes values;
    for (const Node *node : used) {
        if (node->level == Level::kRow) {
            add_once(values, node);
        }
    }
    if (version.doubt != nullptr && version.doubt->level == Level::kRow) {
        add_once(values, version.doubt);
    }
    return values;
}

int Job::left_count() const {
    size_t count = 0;
    for (const Version &version : versions) {
        count += version.left.size();
    }
    return static_cast<int>(count);
}

Exprs Job::evaluate(const Nodes &roots, const std::function<Expr(const Node *)> &leaf) const {
    const auto scalar = [&](const Node *node) {
        const int ordinary = place_in(versions[0].scalars, node);
        const int number = ordinary >= 0
                               ? ordinary
                               : device::kFirstWideScalar + place_in(versions.at(1).scalars, node);
        const Halide::Type type = type_of(node);
        const Expr low = word_after_arguments(2 * number);
        return from_bits(type, type.bits() == 64
                                   ? join_words(low, word_after_arguments((2 * number) + 1))
                                   : low);
    };
    Expressions expressions(target(), arithmetic, [&](const Node *node) -> Expr {
        if (node->on_host) {
            return scalar(node);
        }
        if (place_in(vector_checks, node) >= 0) {
            return Halide::Internal::make_zero(real());
        }
        if (Expr known = leaf(node); known.defined()) {
            return known;
        }
        if (rounds_to_lead(*this, node)) {
            return Operands(*this).rounded_to_lead(expressions(node->in[0]));
        }
        return {};
    });
    Exprs values;
    for (const Node *root : roots) {
        values.push_back(expressions(root));
    }
    return values;
}

std::string Job::content() const {
    std::ostringstream text;
    std::map<const Node *, size_t> numbers;
    text << name_of(arithmetic) << std::hexfloat;
    for (const int track : tracks()) {
        text << ' ' << track;
    }
    for (const Node *node : all_nodes(*this)) {
        numbers.emplace(node, numbers.size());
        text << "; " << static_cast<int>(node->op) << ' ' << static_cast<int>(node->step) << ' '
             << node->constant << ' ' << node->index << ' '
             << (rounds_to_lead(*this, node) ? "round" : node->name);
        for (const Node *input : node->in) {
            text << ' ' << numbers.at(input);
        }
        for (size_t version = 0; version < versions.size() && node->on_host; ++version) {
            text << " scalar " << place_in(versions[version].scalars, node);
        }
    }
    for (const Version &version : versions) {
        for (const Node *root : version.roots()) {
            text << " root " << numbers.at(root);
        }
    }
    return text.str();
}

void Job::take_types_of(const Job &other) {
    for (size_t operand = 0; operand < types.size(); ++operand) {
        types[operand].insert(other.types[operand].begin(), other.types[operand].end());
    }
    lead_types.insert(other.lead_type);
}

void give_flag(Job &job) { job.flag = spare_operand(job, Type::u32); }

Jobs jobs_of(const Signature &signature, const Program &program) {
    Job main{};
    main.family = signature.family;
    main.is_strided = signature.stride_option >= 0;
    main.arithmetic = program.arithmetic;
    main.operand_count = static_cast<int>(signature.operands.size());
    main.first_output = signature.first_output();
    main.lead_type = program.types[signature.lead];
    main.lead_types = {main.lead_type};
    for (int index = 0; index < main.operand_count; ++index) {
        main.types[main.operand_of(index)] = types_served(signature, program, index);
        main.in_pairs[main.operand_of(index)] = signature.operands[index].in_pairs;
    }
    if (main.family != SYLVITEK_MAP) {
        main.types[device::kPlanes] = {main.arithmetic};
    }
    Job second = main;
    second.family = SYLVITEK_ALONG_AXES;
    main.vector_checks = program.graph.vector_checks;
    for (const Program *each = &program; each != nullptr; each = each->wide.get()) {
        Version own = {
            {}, each->graph.doubt, values_for_other_rows(each->graph), each->scalars, {}};
        Version other = {{}, nullptr, {}, each->scalars, {}};
        int index = main.first_output;
        for (const Node *result : each->graph.results) {
            const int operand = main.operand_of(index);
            if (main.has(operand) && result->op == Op::kSumOverRows) {
                other.results.push_back(
                    {operand, as_row_sum(result, own.left, main.left_count()), true});
            } else if (main.has(operand)) {
                own.results.push_back(
                    {operand, result, signature.operands[index].shape == SYLVITEK_PER_ROW});
            }
            ++index;
        }
        main.versions.push_back(own);
        second.versions.push_back(other);
    }
    const auto &last = program.stages.back();
    if (last.kind == SYLVITEK_WINDOW_SUM && last.outputs[0].node->phase == 1 && !program.wide) {
        second.versions[0].results = {{0, as_row_sum(last.outputs[0].node, {}, 0), true}};
    }
    const bool has_second = !second.versions[0].results.empty();
    complete(main);
    if (program.wide && (has_second || main.family == SYLVITEK_WINDOW)) {
        give_flag(main);
    }
    if (!has_second) {
        return {main, std::nullopt};
    }
    complete(second);
    if (program.wide) {
        give_flag(second);
    }
    if (main.left_count() != 0) {
        second.left_values = spare_operand(second, main.arithmetic);
    }
    return {main, second};
}

}  // namespace sylvite::families::gpu
