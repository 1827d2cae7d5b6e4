// The one place where the families' algorithms meet their schedule for Vulkan.
#include "generators/families/vulkan.h"

#include <sstream>

#include "generators/families/gpu/job.h"
#include "schedules/vulkan/steps.h"

namespace sylvite::families {
namespace {

using namespace gpu;

// One shader, for all the programs that differ only in their types.
struct Shared {
    std::shared_ptr<Job> job;
    const Program *first;
    bool is_second;
    std::string name{};
};

void add_row(compile::Table &table, const std::string &name, const compile::VulkanKnobs &knobs,
             Type arithmetic, const std::function<void(Workgroup &)> &define, bool has_items) {
    const auto build = [=](const compile::VulkanKnobs &) {
        Workgroup group(real_type(arithmetic));
        define(group);
        group.finish();
        schedules::schedule_steps(group);
        return group.output;
    };
    table.shaders.push_back({name, knobs, build, has_items});
}

void add_row(compile::Table &table, const Shared &shared) {
    const std::shared_ptr<Job> job = shared.job;
    const bool takes_rows = job->family == SYLVITEK_ALONG_AXES;
    const auto define = [=](Workgroup &group) {
        (takes_rows ? define_rows : define_elements)(group, *job);
    };
    add_row(table, shared.name,
            takes_rows                    ? schedules::row_shader_knobs()
            : job->family == SYLVITEK_MAP ? schedules::map_shader_knobs()
                                          : schedules::window_shader_knobs(),
            job->arithmetic, define, true);
}

// With the type of arithmetic if that tells it from the others, and else with those of its
// operands.
std::string name_for(const Signature &signature, const Shared &own,
                     const std::vector<Shared> &all) {
    const auto is_rival = [&](const Shared &other) {
        return &other != &own && other.is_second == own.is_second &&
               other.job->arithmetic == own.job->arithmetic;
    };
    std::string stem = signature.name;
    if (own.is_second) {
        stem += signature.family == SYLVITEK_WINDOW ? "_rows" : "_over";
    }
    std::string types;
    for (const Type type : own.first->types) {
        const std::string word = std::string("_") + name_of(type);
        types += type != Type::none && types.find(word) == std::string::npos ? word : "";
    }
    const bool is_alone = std::none_of(all.begin(), all.end(), is_rival);
    stem += is_alone && signature.family != SYLVITEK_MAP
                ? std::string("_") + name_of(own.job->arithmetic)
                : types;
    std::string name = stem;
    const auto has_name = [&](const Shared &other) { return other.name == name; };
    for (int number = 2; std::any_of(all.begin(), all.end(), has_name); ++number) {
        name = stem + "_" + std::to_string(number);
    }
    return name;
}

// A driver folds a map's options by itself, so a program that fixes some needs no shader if one
// that fixes none takes its types.
bool is_redundant(const Signature &signature, const std::vector<Program> &programs,
                  const Program &program) {
    const auto stands_in = [&](const Program &other) {
        for (size_t operand = 0; operand < other.types.size(); ++operand) {
            if (other.types[operand] != program.types[operand] &&
                ((other.converts >> operand) & 1U) == 0) {
                return false;
            }
        }
        return other.fixed.empty() && other.arithmetic == program.arithmetic;
    };
    return signature.family == SYLVITEK_MAP && !program.fixed.empty() &&
           std::any_of(programs.begin(), programs.end(), stands_in);
}

// A sylvitek_family_shader.
std::string c_record(const Shared &shared) {
    const Job &job = *shared.job;
    const std::string stem = "sylvitek_shader_of_" + shared.name;
    std::ostringstream text;
    text << "static const struct sylvitek_pass " << stem << "_passes[] = {";
    size_t passes = 0;
    size_t shared_values = 0;
    for (const Version &version : job.versions) {
        for (const Nodes &sums : version.passes) {
            uint32_t maxima = 0;
            for (size_t n = 0; n < sums.size(); ++n) {
                maxima |= (sums[n]->op == Op::kMaximum ? 1U : 0U) << n;
            }
            text << "{" << sums.size() << ", " << (sums.empty() ? 0 : sums[0]->index) << ", "
                 << maxima << "}, ";
        }
        passes += version.passes.size();
        shared_values += job.shared_values(version).size();
    }
    text << "{0, 0, 0}};\nstatic const struct sylvitek_family_shader " << stem << " = {sylvitek_"
         << shared.name << "_vulkan, " << stem << "_passes, " << passes << ", "
         << job.versions[0].passes.size() << ", " << shared_values << ", " << job.left_count()
         << ", " << job.flag << ", " << job.left_values << ", " << job.uses_index() << ", {";
    for (const std::set<Type> &types : job.types) {
        uint32_t mask = 0;
        for (const Type type : types) {
            mask |= 1U << static_cast<int>(type);
        }
        text << mask << ", ";
    }
    return text.str() + "}};\n";
}

}  // namespace

void add_shaders(compile::Table &table, const Signature &signature,
                 const std::vector<Program> &programs, bool heeds_flag) {
    std::string &source = table.vulkan_source;
    std::vector<Shared> all;
    std::map<std::string, size_t> by_content;
    const auto share = [&](const Job &job, const Program &program, bool is_second) {
        const auto [entry, is_new] =
            by_content.emplace((is_second ? "second " : "") + job.content(), all.size());
        if (is_new) {
            all.push_back({std::make_shared<Job>(job), &program, is_second});
        }
        all[entry->second].job->take_types_of(job);
        return entry->second;
    };
    std::vector<std::vector<size_t>> chosen;
    for (const Program &program : programs) {
        if (is_redundant(signature, programs, program)) {
            chosen.emplace_back();
            continue;
        }
        Jobs jobs = jobs_of(signature, program);
        if (heeds_flag) {
            give_flag(jobs.main);
        }
        chosen.push_back({share(jobs.main, program, false)});
        if (jobs.second) {
            chosen.back().push_back(share(*jobs.second, program, true));
        }
    }
    source += "#include \"vulkan/shader_record.h\"\n";
    for (Shared &shared : all) {
        shared.name = name_for(signature, shared, all);
        add_row(table, shared);
        source += c_record(shared);
    }
    source += "const " + c_shaders_of(signature) + " = {\n";
    for (const std::vector<size_t> &own : chosen) {
        const auto record = [&](size_t n) {
            return n < own.size() ? "&sylvitek_shader_of_" + all[own[n]].name : "0";
        };
        source += "    {" + record(0) + ", " + record(1) + "},\n";
    }
    source += "};\n";
}

std::string c_shaders_of(const Signature &signature) {
    return "struct sylvitek_program_shaders sylvitek_shaders_of_" + signature.name + "[]";
}

void add_join_shader(compile::Table &table, Type arithmetic) {
    add_row(
        table, std::string("join_") + name_of(arithmetic), {}, arithmetic,
        [=](Workgroup &group) { define_join(group, arithmetic); }, false);
}

}  // namespace sylvite::families
