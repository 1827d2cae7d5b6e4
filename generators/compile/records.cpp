// A unit's C: its header, and the records of its kernels, settings and shaders.
#include <fstream>
#include <sstream>

#include "generators/compile/command_line.h"
#include "generators/compile/outputs.h"
#include "generators/device/interface.h"
#include "generators/vulkan/compile.h"

namespace sylvite::compile {
namespace {

std::string function_type(const Build &build, const CpuKernel &kernel) {
    const Code code = build.platform.all_code(kernel, build.profile).front();
    const CpuPipeline built = kernel.build(build.platform.target_of(code.object), code.knobs);
    std::string parameters;
    for (const Halide::Argument &input : built.inputs) {
        parameters +=
            input.is_buffer() ? "halide_buffer_t *" : Halide::type_to_c_type(input.type, false);
        parameters += ", ";
    }
    for (const Halide::Func &output : built.pipeline.outputs()) {
        for (int i = 0; i < output.outputs(); ++i) {
            parameters += "halide_buffer_t *, ";
        }
    }
    return "int(" + parameters.substr(0, parameters.size() - 2) + ")";
}

std::string header_of(const Build &build) {
    const Table &table = build.table;
    std::ostringstream c;
    std::ostringstream kernels;
    std::ostringstream shaders;
    std::string shader_list;
    std::ostringstream rows;  // For the tuner's runner/slots.cpp.
    const auto list = [&](const char *kind, const std::string &name, const char *suffix = "") {
        rows << " X(" << kind << ", \"" << name << "\", " << name << suffix << ")";
    };
    const auto symbol = [&](const std::string &name) {
        if (!table.library.empty()) {
            c << "#define sylvitek_" << name << " " << build.symbol(name) << "\n";
        }
        return build.symbol(name);
    };
    for (const CpuKernel &kernel : table.kernels) {
        const std::string record = symbol(kernel.name);
        c << "extern struct sylvitek_kernel " << record << ";\n";
        list("kKernel", record);
        if (kernel.typed) {
            for_row(kernel.name, [&] {
                kernels << "inline constexpr Kernel<" << function_type(build, kernel) << "> "
                        << kernel.name << "{&" << record << "};\n";
            });
        }
    }
    for (const Setting &setting : table.settings) {
        const std::string record = symbol(setting.name);
        c << "extern struct sylvitek_setting " << record << ";\n";
        list("kSetting", record);
    }
    for (const Shader &shader : table.shaders) {
        const std::string row = symbol(shader.name + "_vulkan");
        c << "const struct sylvitek_shader *" << row << "(void);\n"
          << "extern const struct sylvitek_shader *(*" << row << "_stand_in)(void);\n";
        list("kShader", row, "_stand_in");
        shaders << "inline constexpr auto &" << shader.name << " = " << row << ";\n";
        shader_list += " " + row + ",";
    }
    std::ostringstream text;
    text << "#pragma once\n#include \"core/records.h\"\nstruct sylvitek_shader;\n"
         << "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
         << c.str() << "#ifdef __cplusplus\n}\n";
    if (kernels.tellp() > 0) {
        text << "#include \"core/kernel.h\"\nnamespace sylvite::internal::kernels {\n"
             << kernels.str() << "}\n";
    }
    text << "namespace sylvite::internal::vulkan::shaders {\n"
         << shaders.str() << "}\n#endif\n#define SYLVITEK_SHADERS_OF_" << table.unit << shader_list
         << "\n#define SYLVITEK_ROWS_OF_" << table.unit << "(X)" << rows.str() << "\n"
         << table.header;
    return text.str();
}

void write_kernel(std::ostream &source, const Build &build, const CpuKernel &kernel) {
    for (const Code &code : build.platform.all_code(kernel, build.profile)) {
        const std::string function = build.symbol(code.name());
        source << "int " << function << "_argv(void **);\nvoid " << function << "(void);\n";
    }
    const auto entry = [&](const Code &code) {
        const std::string function = build.symbol(code.name());
        return code.exists() ? "{" + function + "_argv, " + function + ", \"" + code.name() + "\"}"
                             : "{0, 0, 0}";
    };
    source << "struct sylvitek_kernel " << build.symbol(kernel.name) << " = {{\n";
    for (const std::string &variant : build.platform.variants()) {
        source << "    " << entry(build.platform.code(kernel, variant, build.profile)) << ",\n";
    }
    if (const std::optional<Code> extended = build.platform.extended_code(kernel, build.profile)) {
        source << "}, " << entry(*extended) << ", "
               << (kernel.extension == Extension::kVbmi ? "SYLVITEK_VBMI" : "SYLVITEK_BF16");
    } else {
        source << "}, {0, 0, 0}, 0";
    }
    source << "};\n\n";
}

void write_setting(std::ostream &source, const Build &build, const Setting &setting) {
    source << "struct sylvitek_setting " << build.symbol(setting.name) << " = {{\n";
    for (const std::string &variant : build.platform.variants()) {
        KnobValues knobs = build.profile.values(variant, setting.name);
        knobs.insert(setting.knobs.begin(), setting.knobs.end());
        source << "    {";
        for (const auto &[knob, value] : knobs) {
            source << "." << knob << " = " << value << ", ";
        }
        source << "},\n";
    }
    source << "}};\n\n";
}

void write_shader(std::ostream &source, const Build &build, const Shader &shader) {
    const std::string name = shader.name + "_vulkan";
    const VulkanKnobs knobs = build.profile.tuned(shader.knobs, "vulkan", shader.name);
    const auto compile = [&](int workgroup_size) {
        VulkanKnobs sized = knobs;
        sized.workgroup_size = workgroup_size;
        return shaders::compile_shader(shader.name, shader.build(sized));
    };
    shaders::Compiled tuned = compile(knobs.workgroup_size);
    std::string portable;
    if (tuned.is_flexible) {
        tuned.workgroup_size = knobs.workgroup_size;
    } else if (knobs.workgroup_size > device::kPortableWorkgroup) {
        portable = name + "_portable";
        shaders::write_record(source, portable,
                              {name, compile(device::kPortableWorkgroup), knobs.items, ""});
    }
    shaders::write_record(source, name, {name, tuned, knobs.items, portable});
    // Only the tuner sets a stand-in.
    const std::string row = build.symbol(name);
    source << "const struct sylvitek_shader *(*" << row << "_stand_in)(void);\n"
           << "const struct sylvitek_shader *" << row << "(void) {\n    return " << row
           << "_stand_in ? " << row << "_stand_in() : &" << name << ";\n}\n\n";
}

std::string include_of(const Table &table) { return "#include \"kernels/" + table.unit + ".h\"\n"; }

}  // namespace

void write_text(const std::filesystem::path &path, const std::string &text) {
    std::ifstream old(path, std::ios::binary);
    if (old && std::string(std::istreambuf_iterator<char>(old), {}) == text) {
        return;
    }
    std::filesystem::create_directories(path.parent_path());
    std::ofstream file(path, std::ios::binary);
    if (!(file << text << std::flush)) {
        throw std::runtime_error("cannot write " + path.string());
    }
}

void for_row(const std::string &name, const std::function<void()> &work) {
    if (const std::optional<std::string> failure = failure_of(work)) {
        throw std::runtime_error(name + ": " + *failure);
    }
}

void write_records(const Build &build) {
    const Table &table = build.table;
    std::ostringstream source;
    source << include_of(table);
    for (const CpuKernel &kernel : table.kernels) {
        write_kernel(source, build, kernel);
    }
    for (const Setting &setting : table.settings) {
        write_setting(source, build, setting);
    }
    write_text(build.folder / (table.unit + ".c"), source.str() + table.source);
    write_text(build.folder / "kernels" / (table.unit + ".h"), header_of(build));
    if (!table.library.empty()) {
        write_text(build.folder / "include" / table.library / (table.unit + ".h"),
                   "#pragma once\n" + table.public_header);
    }
}

void write_shaders(const Build &build) {
    std::ostringstream source;
    source << include_of(build.table) << shaders::kRecordHeader;
    for (const Shader &shader : build.table.shaders) {
        for_row(shader.name + "_vulkan", [&] { write_shader(source, build, shader); });
    }
    source << build.table.vulkan_source;
    if (build.table.library.empty()) {
        source << "const struct sylvitek_shader_source sylvitek_shaders_" << build.table.unit
               << "[] = {" << build.table.listed_shaders << "{0, 0}};\n";
    }
    write_text(build.folder / (build.table.unit + "_vulkan.c"), source.str());
}

}  // namespace sylvite::compile
