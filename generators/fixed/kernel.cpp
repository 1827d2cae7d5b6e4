// The one place where the families' stages for a fixed shape meet their schedules.
#include "generators/fixed/kernel.h"

#include <sstream>

#include "generators/compile/outputs.h"
#include "generators/recipe/emit.h"
#include "generators/recipe/expression.h"
#include "schedules/cpu/any_of.h"
#include "schedules/cpu/fixed_recipes.h"
#include "schedules/cpu/prefetch.h"
#include "schedules/cpu/standalone.h"

namespace sylvite::fixed {
namespace {

using namespace recipe::detail;
using recipe::Type;

// Autoschedulers keep all of a stage at once more often than not, so they get fewer stages.
constexpr int kLongestSumForAutoschedulers = 1024;

// Kernels then read nothing of a buffer but its address.
void fix_dense(Halide::OutputImageParam buffer, const std::vector<int> &extents,
               bool has_own_bounds = true) {
    int stride = 1;
    for (int axis = 0; axis < static_cast<int>(extents.size()); stride *= extents[axis++]) {
        buffer.dim(axis).set_stride(stride).set_estimate(0, extents[axis]);
        if (has_own_bounds) {
            buffer.dim(axis).set_bounds(0, extents[axis]);
        }
    }
}

void schedule_by_hand(Stages &stages, const Request &request, const Options &options,
                      bool is_wide) {
    const schedules::FixedChoices choices = {options.knobs, options.target,
                                             real_type(request.program.arithmetic), !is_wide};
    if (request.signature.family == SYLVITEK_ALONG_AXES) {
        schedules::schedule_fixed_rows(stages, request, choices);
    } else {
        schedules::schedule_fixed_windows(stages, request, choices);
    }
}

std::optional<Kernel::Call> call_for(const Request &request, const Options &options,
                                     sylvitek_shape shape, bool is_wide) {
    const Signature &signature = request.signature;
    std::vector<Halide::ImageParam> inputs(signature.first_output());
    std::vector<Halide::Argument> arguments;
    std::vector<std::string> names;
    for (size_t index = 0; index < inputs.size(); ++index) {
        if (request.types[index] != Type::none) {
            const std::vector<int> extents = extents_of(request, signature.operands[index]);
            names.push_back(signature.operands[index].name);
            inputs[index] = {stored_type(request.types[index]), static_cast<int>(extents.size()),
                             "input_" + names.back()};
            fix_dense(inputs[index], extents);
            arguments.emplace_back(inputs[index]);
        }
    }
    const bool is_automatic = !options.scheduler.name.empty() && !is_wide;
    const int longest = is_automatic ? kLongestSumForAutoschedulers
                        : is_wide    ? 1
                                     : schedules::longest_inline_sum(request);
    Stages stages = stages_of(options.target, request, inputs, shape, {is_wide, longest});
    if (stages.operands.empty()) {
        return std::nullopt;
    }
    for (const int operand : stages.operands) {
        names.push_back(signature.operands[operand].name);
    }
    const std::vector<Halide::OutputImageParam> buffers = stages.out.output_buffers();
    for (size_t n = 0; n < buffers.size(); ++n) {
        fix_dense(buffers[n], stages.extents, n == 0);
    }
    for (size_t d = 0; d < stages.place.size(); ++d) {
        stages.out.bound(stages.place[d], 0, stages.extents[d])
            .set_estimate(stages.place[d], 0, stages.extents[d]);
    }
    Halide::Pipeline pipeline(stages.out);
    if (is_automatic) {
        (void)pipeline.apply_autoscheduler(options.target, options.scheduler);
    } else {
        schedule_by_hand(stages, request, options, is_wide);
    }
    if (!is_automatic && !is_wide && options.knobs.prefetch_bytes != 0) {
        schedules::prefetch_ahead(pipeline, {{buffers[0].name(), options.knobs.prefetch_bytes}});
    }
    if (stages.reports_doubt) {
        schedules::keep_only_any(pipeline, buffers.back());
    }
    pipeline.add_custom_lowering_pass(new schedules::WithoutRuntime(options.may_use_heap));
    const std::string name =
        options.function + (is_wide ? "_wide_" : "_body_") + std::to_string(shape);
    return Kernel::Call{
        pipeline.compile_to_module(arguments, name, options.target, Halide::LinkageType::External),
        names, stages.reports_doubt, is_wide};
}

std::string c_type(Halide::Type type) {
    return type.is_float() ? (type.bits() == 32 ? "float" : "double")
                           : (type.is_int() ? "int" : "uint") + std::to_string(type.bits()) + "_t";
}

}  // namespace

Kernel kernel_of(const Request &request, const Options &options) {
    const Signature &signature = request.signature;
    Kernel kernel;
    bool finds_doubt = false;
    for (size_t index = 0; index < signature.operands.size(); ++index) {
        const Operand &operand = signature.operands[index];
        if (request.types[index] != Type::none) {
            kernel.operands.push_back(
                {operand.name, stored_type(request.types[index]), operand.is_output});
            finds_doubt |= operand.is_output && !operand.is_vector();
        }
    }
    if (request.program.wide && !finds_doubt) {
        throw Mistake(
            "at a fixed shape, a recipe with sum() needs a result besides sum_over_rows()");
    }
    for (const bool is_wide : {false, true}) {
        for (const sylvitek_shape shape :
             {SYLVITEK_WHOLE, SYLVITEK_PER_WINDOW, SYLVITEK_PER_ROW, SYLVITEK_OVER_AXES}) {
            if (is_wide && !request.program.wide) {
                break;
            }
            if (const auto call = call_for(request, options, shape, is_wide)) {
                kernel.calls.push_back(*call);
            }
        }
    }
    return kernel;
}

void write_c(const Kernel &kernel, const std::string &function, const std::string &description,
             const std::filesystem::path &folder, bool for_tuner) {
    std::string declaration = "void " + function + "(";
    std::string from_array;
    for (size_t n = 0; n < kernel.operands.size(); ++n) {
        const Kernel::Operand &operand = kernel.operands[n];
        const std::string comma = n != 0 ? ", " : "";
        declaration += comma + (operand.is_output ? "" : "const ") + c_type(operand.element) +
                       " *" + operand.name;
        from_array += comma + "operands[" + std::to_string(n) + "]";
    }
    declaration += ')';

    std::ostringstream header;
    header << "/* Generated by sylvite_add_kernel. */\n#ifndef SYLVITE_KERNEL_" << function
           << "_H\n#define SYLVITE_KERNEL_" << function << "_H\n\n#include <stdint.h>\n\n"
           << recipe::detail::c_linkage("/* " + description +
                                        "\n *\n"
                                        " * Runs on the calling thread and checks nothing: the "
                                        "processor must have the variant's\n"
                                        " * instructions, no output may overlap an input, and the "
                                        "floating-point mode must be the\n"
                                        " * default one. */\n" +
                                        declaration + ";\n")
           << "\n#endif\n";
    compile::write_text(folder / "include" / (function + ".h"), header.str());

    std::ostringstream source;
    std::ostringstream body;
    source << "/* Generated by sylvite_add_kernel. */\n#include \"include/" << function
           << ".h\"\n\n"
           << "#include <HalideRuntime.h>\n\n"
           << "/* The shape is compiled in, so only a buffer's address is used. */\n"
           << "static const halide_dimension_t sylvite_axes[8];\n"
           << "#define BUFFER(data) &(halide_buffer_t){.host = (uint8_t *)(data), "
           << ".dim = (halide_dimension_t *)sylvite_axes}\n\n";
    for (const Kernel::Call &call : kernel.calls) {
        std::vector<std::string> operands = call.operands;
        if (call.reports_doubt) {
            operands.emplace_back("&sylvite_doubt");
        }
        source << "int " << call.module.name() << "(";
        body << (call.needs_doubt ? "    if (sylvite_doubt) " : "    ") << call.module.name()
             << "(";
        for (size_t n = 0; n < operands.size(); ++n) {
            source << (n != 0 ? ", " : "") << "halide_buffer_t *";
            body << (n != 0 ? ", " : "") << "BUFFER(" << operands[n] << ")";
        }
        source << ");\n";
        body << ");\n";
    }
    source << "\n"
           << declaration << " {\n"
           << (kernel.calls.back().needs_doubt ? "    uint8_t sylvite_doubt = 0;\n" : "")
           << body.str() << "}\n";
    if (for_tuner) {
        source << "\nvoid " << function << "_argv(void **operands) { " << function << "("
               << from_array << "); }\n";
    }
    compile::write_text(folder / (function + ".c"), source.str());
}

}  // namespace sylvite::fixed
