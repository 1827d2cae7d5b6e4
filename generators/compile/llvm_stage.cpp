#include "generators/compile/llvm_stage.h"

#include <cstdlib>
#include <fstream>

#include "generators/math/primitives.h"

namespace sylvite::compile {
namespace {

using namespace Halide::Internal;
using algorithms::Primitive;
using algorithms::StageRequests;
using Halide::Expr;

// `count` lanes from `first` on. Those past the end repeat the last.
Expr lanes_of(const Expr &value, int first, int count) {
    if (value.type().is_scalar()) {
        return Broadcast::make(value, count);
    }
    std::vector<int> lanes(count);
    for (int i = 0; i < count; ++i) {
        lanes[i] = std::min(first + i, value.type().lanes() - 1);
    }
    return Shuffle::make({value}, lanes);
}

Expr without_broadcast(const Expr &value) {
    const auto *broadcast = value.as<Broadcast>();
    return broadcast != nullptr ? broadcast->value : value;
}

// Turns each marker, which vectorisation has widened, into calls of its primitive.
class ExpandMarkers : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Let *let) override {
        const ScopedBinding<Expr> binding(lets_, let->name, let->value);
        return IRMutator::visit(let);
    }

    Stmt visit(const LetStmt *let) override {
        const ScopedBinding<Expr> binding(lets_, let->name, let->value);
        return IRMutator::visit(let);
    }

    [[nodiscard]] Expr row_from(const Expr &first, int entries) const {
        const Expr value = without_broadcast(first);
        if (const auto *name = value.as<Variable>();
            name != nullptr && lets_.contains(name->name)) {
            return row_from(lets_.get(name->name), entries);
        }
        const auto *load = value.as<Load>();
        if (load == nullptr || load->type.is_vector()) {
            throw std::runtime_error(
                "a permute's row must be in a buffer, and the same in each lane");
        }
        return Load::make(load->type.with_lanes(entries), load->name,
                          Ramp::make(load->index, 1, entries), load->image, load->param,
                          const_true(entries), {});
    }

    [[nodiscard]] Expr table_of(const Call *call, const Primitive &form) const {
        std::vector<Expr> parts(call->args.size() - 1);
        std::transform(call->args.begin() + 1, call->args.end(), parts.begin(), without_broadcast);
        const Expr table = form.row_entries != 0 ? row_from(parts[0], form.row_entries)
                                                 : Shuffle::make_concat(parts);
        std::vector<int> lanes(form.table_lanes);
        for (int i = 0; i < form.table_lanes; ++i) {
            lanes[i] = i % table.type().lanes();
        }
        return Shuffle::make({table}, lanes);
    }

    Expr visit(const Call *call) override {
        const std::string prefix = StageRequests::kMarker;
        if (!starts_with(call->name, prefix)) {
            return IRMutator::visit(call);
        }
        const auto &forms =
            StageRequests::all().forms.at(std::stoi(call->name.substr(prefix.size())));
        const int lanes = call->type.lanes();
        const Primitive &form = *std::find_if(forms.begin(), forms.end() - 1,
                                              [&](const Primitive &p) { return p.lanes >= lanes; });
        const std::vector<Expr> operands =
            form.table_lanes == 0 ? call->args : std::vector{call->args[0], table_of(call, form)};
        std::vector<std::string> names(operands.size());
        std::generate(names.begin(), names.end(), [] { return unique_name("operand"); });
        std::vector<Expr> pieces;
        for (int first = 0; first < lanes; first += form.lanes) {
            std::vector<Expr> arguments(names.size());
            for (size_t i = 0; i < names.size(); ++i) {
                const Expr operand = Variable::make(operands[i].type(), names[i]);
                const bool is_table = i > 0 && form.table_lanes != 0;
                arguments[i] = is_table ? operand : lanes_of(operand, first, form.lanes);
            }
            pieces.push_back(
                algorithms::llvm_call(call->type.with_lanes(form.lanes), arguments, form.body));
        }
        Expr result = Shuffle::make_slice(Shuffle::make_concat(pieces), 0, 1, lanes);
        for (size_t i = 0; i < names.size(); ++i) {
            result = Let::make(names[i], mutate(operands[i]), result);
        }
        return result;
    }

    Scope<Expr> lets_;
};

std::string shell_word(const std::string &word) {
    return " '" + replace_all(word, "'", "'\\''") + "'";
}

}  // namespace

LlvmStage::LlvmStage(std::vector<std::string> command) : command_(std::move(command)) {
    StageRequests::all().enabled = enabled();
}

void LlvmStage::write_object(const Halide::Target &target,
                             const std::vector<Halide::Module> &modules,
                             const std::filesystem::path &path, const std::string &features) const {
    Halide::Module all(path.stem(), target);
    all.set_any_strict_float(true);
    for (const Halide::Module &module : modules) {
        for (const Halide::Buffer<> &buffer : module.buffers()) {
            all.append(buffer);
        }
        for (LoweredFunc function : module.functions()) {
            function.body = ExpandMarkers().mutate(function.body);
            all.append(function);
        }
    }
    const auto &functions = StageRequests::all().functions;
    // Halide's own objects for Windows are for Microsoft's linker.
    const bool is_wanted = target.os == Halide::Target::Windows || !features.empty();
    if (functions.empty() && (!enabled() || !is_wanted)) {
        return all.compile({{Halide::OutputFileType::object, path}});
    }
    const std::string code = path.string() + ".ll";
    const std::string primitives = path.string() + ".primitives.ll";
    all.compile({{Halide::OutputFileType::llvm_assembly, code}});
    std::ofstream file(primitives);
    for (const auto &function : functions) {
        file << function.second;
    }
    file.close();
    std::vector<std::string> words = command_;
    words.insert(words.end(), {code, primitives, path, "--features=" + features});
    std::string command;
    for (const std::string &word : words) {
        command += shell_word(word);
    }
    if (std::system(command.c_str()) != 0) {  // NOLINT(bugprone-command-processor)
        throw std::runtime_error("the LLVM stage failed:" + command);
    }
    std::filesystem::remove(code);
    std::filesystem::remove(primitives);
}

}  // namespace sylvite::compile
