#include "generators/vulkan/compile.h"

#include <cstring>
#include <stdexcept>

#include "generators/device/scalars.h"
#include "generators/vulkan/lowering.h"

namespace sylvite::shaders {
namespace {

using namespace Halide::Internal;
namespace gpu = algorithms::gpu;

struct ThreadCounter : IRVisitor {
    using IRVisitor::visit;
    void visit(const For *loop) override {
        if (loop->for_type == ForType::GPUThread) {
            count = std::max(count, static_cast<int>(as_const_int(loop->extent).value_or(0)));
        }
        IRVisitor::visit(loop);
    }
    int count = 1;
};

struct LoweringPass : IRMutator {
    using IRMutator::mutate;
    Stmt mutate(const Stmt &pipeline) override {
        pipeline.accept(&threads);
        return is_flexible ? lower_steps_for_spirv(pipeline, threads.count)
                           : lower_for_spirv(pipeline, threads.count);
    }
    bool is_flexible = false;
    ThreadCounter threads;
};

// Reads the order of the shader's parameters from the call that would have launched it.
class InterfaceReader : public IRVisitor {
public:
    ShaderInterface interface;

private:
    using IRVisitor::visit;

    void visit(const Call *op) override {
        if (op->name != "halide_vulkan_run") {
            return IRVisitor::visit(op);
        }
        in_arguments_ = true;
        op->args.at(kLaunchArguments).accept(this);
        in_arguments_ = false;
    }

    void visit(const Variable *op) override {
        if (!in_arguments_) {
            return;
        }
        const std::string prefix = op->name.substr(0, op->name.find('_') + 1);
        const auto number = [&] {
            return static_cast<uint32_t>(std::stoi(op->name.substr(prefix.size())));
        };
        if (prefix == gpu::kOperandPrefix && ends_with(op->name, ".buffer")) {
            interface.operands.push_back(number());
        } else if (prefix == gpu::kArgumentPrefix || prefix == gpu::kConstantPrefix) {
            interface.scalars.push_back({prefix == gpu::kConstantPrefix, number()});
        } else {
            throw std::runtime_error("the shader needs " + op->name + " from Halide's host code");
        }
    }

    bool in_arguments_ = false;
};

// LEB128 halves the size, since most words are small ids.
std::vector<uint32_t> as_varints(const std::vector<uint32_t> &words) {
    std::vector<uint32_t> bytes;
    for (uint32_t word : words) {
        for (; word >= 0x80; word >>= 7) {
            bytes.push_back(0x80 | (word & 0x7F));
        }
        bytes.push_back(word);
    }
    return bytes;
}

void write_numbers(std::ostream &source, const std::vector<uint32_t> &words) {
    for (size_t i = 0; i < words.size(); ++i) {
        source << words[i] << (i % 16 == 15 ? ",\n" : ",");
    }
}

}  // namespace

// The 8-, 16- and 64-bit features only permit those types; a shader asks for what it uses. The
// host half of the target is never compiled.
Halide::Target vulkan_target() {
    return Halide::Target("x86-64-linux-vulkan-vk_int8-vk_int16-vk_int64-vk_float64-strict_float-"
                          "no_asserts-no_bounds_query-no_runtime");
}

// Halide's device code is a count of kernels, each one's bytes and name, and then for each a header
// that starts with its own length, followed by the SPIR-V.
std::vector<std::vector<uint32_t>> spirv_modules(const Halide::Module &module) {
    const Halide::Buffer<> device_code = module.get_device_code_buffer();
    std::vector<uint32_t> words(device_code.size_in_bytes() / sizeof(uint32_t));
    std::memcpy(words.data(), device_code.data(), words.size() * sizeof(uint32_t));
    std::vector<uint32_t> lengths(words.at(0));
    const uint32_t *at = &words.at(1);
    for (uint32_t &length : lengths) {
        length = at[0] / sizeof(uint32_t);
        at += 2 + at[1];
    }
    std::vector<std::vector<uint32_t>> modules;
    for (const uint32_t length : lengths) {
        modules.emplace_back(at + at[0], at + length);
        at += length;
    }
    return modules;
}

Compiled compile_shader(const std::string &name, const Halide::Func &output) {
    Halide::Pipeline pipeline(output);
    LoweringPass lowering;
    const bool is_flexible = starts_with(output.name(), gpu::kNoOutputName);
    lowering.is_flexible = is_flexible;
    pipeline.add_custom_lowering_pass(&lowering, nullptr);
    const Halide::Module module =
        pipeline.compile_to_module(pipeline.infer_arguments(), name, vulkan_target());
    const int workgroup_size = lowering.threads.count;
    InterfaceReader reader;
    reader.interface.is_flexible = is_flexible;
    module.get_function_by_name(name).body.accept(&reader);

    std::vector<uint32_t> pushed;
    uint32_t specialised = is_flexible ? 1U << kLanesWord | 1U << kSharedPlacesWord : 0;
    for (const ScalarSource &scalar : reader.interface.scalars) {
        if (scalar.specialised) {
            specialised |= 1U << scalar.word;
        } else {
            pushed.push_back(scalar.word);
        }
    }
    if (!is_flexible && pushed.size() > device::kMaxPushWords) {
        throw std::runtime_error(name + " needs " + std::to_string(pushed.size()) +
                                 " push constants");
    }
    const std::vector<std::vector<uint32_t>> modules = spirv_modules(module);
    if (modules.size() != 1) {
        throw std::runtime_error("the pipeline must be a single GPU kernel");
    }
    const Spirv spirv = rewrite_spirv(modules[0], reader.interface);
    if (!is_flexible && workgroup_size <= device::kPortableWorkgroup &&
        spirv.shared_bytes > device::kPortableSharedBytes) {
        throw std::runtime_error(name + " needs " + std::to_string(spirv.shared_bytes) +
                                 " bytes of shared memory, but some devices have only " +
                                 std::to_string(device::kPortableSharedBytes));
    }
    return {spirv, specialised, pushed, workgroup_size, is_flexible};
}

void write_record(std::ostream &source, const std::string &variable, const Record &record) {
    const Compiled &shader = record.shader;
    const std::vector<uint32_t> bytes = as_varints(shader.spirv.words);
    source << "static const uint8_t " << variable << "_code[] = {\n";
    write_numbers(source, bytes);
    source << "};\nstatic const uint16_t " << variable << "_pushed[] = {";
    write_numbers(source, shader.pushed);
    source << "0};\nstatic const uint8_t " << variable << "_operands[] = {";
    write_numbers(source, shader.spirv.operands);
    source << "};\nstatic const struct sylvitek_shader " << variable << " = {\"" << record.name
           << "\", " << variable << "_code, " << bytes.size() << ", " << shader.constants_used
           << ", " << shader.pushed.size() << ", " << variable << "_pushed, "
           << shader.workgroup_size << ", " << record.items << ", "
           << (record.portable.empty() ? "0" : "&" + record.portable) << ", "
           << shader.spirv.operands.size() << ", " << shader.spirv.written_count << ", " << variable
           << "_operands, " << shader.spirv.narrow_storage << ", " << shader.spirv.shared_bytes
           << ", " << shader.is_flexible << "};\n";
}

}  // namespace sylvite::shaders
