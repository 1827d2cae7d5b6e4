#include "generators/vulkan/compile.h"

#include <cstring>
#include <stdexcept>

#include "generators/device/scalars.h"
#include "generators/vulkan/lowering.h"
#include "generators/vulkan/spirv.h"

namespace sylvite::shaders {
namespace {

using namespace Halide::Internal;
namespace gpu = algorithms::gpu;

struct LoweringPass : IRMutator {
    using IRMutator::mutate;
    Stmt mutate(const Stmt &pipeline) override { return lower_for_spirv(pipeline); }
};

// Reads the order of the shader's parameters from the call that would have launched it.
class InterfaceReader : public IRVisitor {
public:
    ShaderInterface interface;

private:
    using IRVisitor::visit;

    void visit(const Call *op) override {
        constexpr int kArgumentList = 10;
        if (op->name != "halide_vulkan_run") {
            return IRVisitor::visit(op);
        }
        in_arguments_ = true;
        op->args.at(kArgumentList).accept(this);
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

// Halide's device code is a count of kernels, each one's size and name, and then for each a
// header that starts with its own length, followed by the SPIR-V.
std::vector<uint32_t> only_module(const Halide::Buffer<> &device_code) {
    std::vector<uint32_t> words(device_code.size_in_bytes() / sizeof(uint32_t));
    std::memcpy(words.data(), device_code.data(), words.size() * sizeof(uint32_t));
    if (words.at(0) != 1) {
        throw std::runtime_error("the pipeline must be a single GPU kernel");
    }
    const size_t header = 3 + words.at(2);
    return {words.begin() + header + words.at(header), words.end()};
}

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

void write_shader(std::ostream &source, const std::string &name, const Halide::Func &output) {
    Halide::Pipeline pipeline(output);
    pipeline.add_custom_lowering_pass(new LoweringPass);
    const Halide::Module module =
        pipeline.compile_to_module(pipeline.infer_arguments(), name, vulkan_target());
    InterfaceReader reader;
    module.get_function_by_name(name).body.accept(&reader);

    std::vector<uint32_t> pushed;
    uint32_t specialised = 0;
    for (const ScalarSource &scalar : reader.interface.scalars) {
        if (scalar.specialised) {
            specialised |= 1U << scalar.word;
        } else {
            pushed.push_back(scalar.word);
        }
    }
    if (pushed.size() > device::kMaxPushWords) {
        throw std::runtime_error(name + " needs " + std::to_string(pushed.size()) +
                                 " push constants");
    }
    const std::vector<uint32_t> code =
        rewrite_spirv(only_module(module.get_device_code_buffer()), reader.interface);
    const std::vector<uint32_t> bytes = as_varints(code);
    source << "static const uint8_t " << name << "_code[] = {\n";
    write_numbers(source, bytes);
    source << "};\nconst Shader " << name << " = {\"" << name << "_vulkan\", " << name << "_code, "
           << bytes.size() << ", " << specialised << ", " << pushed.size() << ", {";
    write_numbers(source, pushed);
    source << "}};\n\n";
}

}  // namespace sylvite::shaders
