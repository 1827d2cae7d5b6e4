// Has an autoscheduler schedule one of the generators of generators/register/fixed.cpp for Vulkan,
// and writes the result as a runner/pipeline_record.h record. So it runs on Sylvite's runtime and
// is timed as the library is; Halide's own would add 50 microseconds or more to each dispatch, and
// its back end has no FMA.
//
// Usage: sylvite_autoschedule_vulkan FILE PLUGIN GENERATOR NAME=VALUE...
#include <fstream>
#include <iostream>
#include <sstream>

#include "generators/vulkan/compile.h"
#include "generators/vulkan/lowering.h"
#include "generators/vulkan/spirv.h"

namespace {

using namespace Halide::Internal;
using Halide::Expr;
namespace shaders = sylvite::shaders;

int64_t constant_of(const Expr &value) {
    const auto constant = as_const_int(simplify(value));
    if (!constant) {
        throw std::runtime_error("the schedule has a size that is not constant");
    }
    return *constant;
}

// Finds the device buffers and which of them each kernel writes, and readies the kernels for
// SPIR-V.
class LoweringPass : public IRMutator {
public:
    using IRMutator::mutate;

    std::vector<std::pair<std::string, int64_t>> buffers;  // With their bytes; the operands first.
    std::vector<std::string> written;                      // By each kernel in turn.

    Stmt mutate(const Stmt &statement) override {
        if (std::exchange(is_started_, true)) {
            return IRMutator::mutate(statement);
        }
        return shaders::lower_for_spirv(IRMutator::mutate(statement));
    }

    [[nodiscard]] int index_of(const std::string &name) const {
        const auto found = std::find_if(buffers.begin(), buffers.end(),
                                        [&](const auto &buffer) { return buffer.first == name; });
        return found == buffers.end() ? -1 : static_cast<int>(found - buffers.begin());
    }

private:
    using IRMutator::visit;

    Stmt visit(const Allocate *op) override {
        if (!in_kernel_) {
            int64_t bytes = op->type.bytes();
            for (const Expr &extent : op->extents) {
                bytes *= constant_of(extent);
            }
            buffers.emplace_back(op->name, bytes);
        }
        return IRMutator::visit(op);
    }

    Stmt visit(const For *op) override {
        if (!in_kernel_) {
            require_on_gpu(op->for_type == ForType::GPUBlock);
            written.emplace_back();
        }
        const ScopedValue<bool> inside(in_kernel_, true);
        return IRMutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        require_on_gpu(in_kernel_);
        if (index_of(op->name) >= 0) {
            written.back() = op->name;
        }
        return IRMutator::visit(op);
    }

    static void require_on_gpu(bool is_on_gpu) {
        if (!is_on_gpu) {
            throw std::runtime_error("the schedule leaves a loop or a stage on the CPU");
        }
    }

    bool is_started_ = false;
    bool in_kernel_ = false;
};

// Writes a shader and its dispatch for each call that would have launched a kernel.
class DispatchWriter : public IRVisitor {
public:
    DispatchWriter(const LoweringPass &pass, std::vector<std::vector<uint32_t>> modules)
        : pass_(pass), modules_(std::move(modules)) {}

    std::ostringstream records, dispatches;
    int count = 0;

private:
    using IRVisitor::visit;

    void visit(const Call *op) override {
        if (op->name != "halide_vulkan_run") {
            return IRVisitor::visit(op);
        }
        // After the state and the name come three counts of workgroups and three of threads.
        const auto size = [&](int index) { return constant_of(op->args.at(2 + index)); };
        std::vector<int> bound = {pass_.index_of(pass_.written.at(count))};
        shaders::ShaderInterface interface;
        for (const Expr &argument : op->args.at(shaders::kLaunchArguments).as<Call>()->args) {
            const auto *variable = argument.as<Variable>();
            if (variable == nullptr) {
                break;
            }
            const int buffer = pass_.index_of(replace_all(variable->name, ".buffer", ""));
            interface.operands.push_back(buffer == bound[0] ? 0 : bound.size());
            if (buffer != bound[0]) {
                bound.push_back(buffer);
            }
        }
        if (bound.size() > 4 || std::count(bound.begin(), bound.end(), -1) != 0) {
            throw std::runtime_error(
                "a kernel has over four buffers, or one from Halide's host code");
        }
        const std::string name = "step_" + std::to_string(count);
        shaders::Compiled shader;
        shader.spirv = shaders::rewrite_spirv(modules_.at(count++), interface);
        shader.workgroup_size = static_cast<int>(size(3) * size(4) * size(5));
        shaders::write_record(records, name, {name, shader, 1, ""});
        dispatches << "{&" << name << ", {" << size(0) << ", " << size(1) << ", " << size(2)
                   << "}, " << bound.size() << ", {";
        for (const int buffer : bound) {
            dispatches << buffer << ", ";
        }
        dispatches << "}},\n";
    }

    const LoweringPass &pass_;
    std::vector<std::vector<uint32_t>> modules_;
};

// Operands are dense, and their extents fixed.
std::pair<std::string, int64_t> operand(const Halide::Parameter &buffer) {
    int64_t bytes = buffer.type().bytes();
    for (int axis = 0; axis < buffer.dimensions(); ++axis) {
        bytes *= constant_of(buffer.extent_constraint(axis));
    }
    return {buffer.name(), bytes};
}

std::string autoschedule(const std::string &name, const Halide::GeneratorParamsMap &parameters,
                         const Halide::AutoschedulerParams &scheduler) {
    const Halide::Target target = shaders::vulkan_target();
    const auto generator =
        GeneratorRegistry::create(name, Halide::GeneratorContext(target, scheduler));
    generator->set_generatorparam_values(parameters);
    Halide::Pipeline pipeline = generator->build_pipeline();
    pipeline.apply_autoscheduler(target, scheduler);

    LoweringPass pass;
    for (const auto &argument : generator->arginfos()) {
        pass.buffers.push_back(operand(argument.dir == ArgInfoDirection::Input
                                           ? generator->input_parameter(argument.name).at(0)
                                           : pipeline.outputs().at(0).output_buffer().parameter()));
    }
    pipeline.add_custom_lowering_pass(&pass, nullptr);
    const Halide::Module module =
        pipeline.compile_to_module(pipeline.infer_arguments(), "whole", target);
    DispatchWriter writer(pass, shaders::spirv_modules(module));
    module.get_function_by_name("whole").body.accept(&writer);

    std::ostringstream source;
    source << "#include \"pipeline_record.h\"\n"
           << writer.records.str() << "static const struct sylvite_tune_dispatch dispatches[] = {\n"
           << writer.dispatches.str() << "};\nstatic const int64_t buffer_bytes[] = {";
    for (const auto &buffer : pass.buffers) {
        source << buffer.second << ", ";
    }
    source << "};\nconst struct sylvite_tune_pipeline whole_pipeline = {" << writer.count
           << ", dispatches, " << pass.buffers.size() << ", buffer_bytes};\n";
    return source.str();
}

}  // namespace

int main(int argc, char **argv) try {
    const std::vector<std::string> words(argv, argv + argc);
    Halide::load_plugin(words.at(2));
    Halide::GeneratorParamsMap parameters;
    Halide::AutoschedulerParams scheduler;
    const std::string prefix = "autoscheduler.";
    for (size_t i = 4; i < words.size(); ++i) {
        const std::vector<std::string> setting = split_string(words[i], "=");
        const std::string &name = setting.at(0);
        (name == "autoscheduler"     ? scheduler.name
         : starts_with(name, prefix) ? scheduler.extra[name.substr(prefix.size())]
                                     : parameters[name]) = setting.at(1);
    }
    std::ofstream file(words.at(1));
    return (file << autoschedule(words.at(3), parameters, scheduler) << std::flush) ? 0 : 1;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << "\n";
    return 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << "\n";
    return 1;
}
