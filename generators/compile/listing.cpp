// A unit's rows as JSON.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "generators/compile/outputs.h"

namespace sylvite::compile {
namespace {

using nlohmann::json;

template <class Knobs> KnobValues values_of(const Knobs &knobs) {
    KnobValues values;
    for (const auto &[knob, member] : Knobs::members()) {
        values[knob] = knobs.*member;
    }
    return values;
}

std::map<std::string, std::set<std::string>> rows_in(const std::vector<std::string> &listings) {
    std::map<std::string, std::set<std::string>> by_variant;
    for (const std::string &listing : listings) {
        for (const json &row : json::parse(std::ifstream(listing))) {
            by_variant[row.at("variant")].insert(row.at("name").get<std::string>());
        }
    }
    return by_variant;
}

}  // namespace

void write_listing(const Build &build) {
    json rows = json::array();
    const auto add = [&](const std::string &name, const std::string &variant,
                         const std::string &record, const std::string &object,
                         const KnobValues &knobs) {
        rows.push_back({{"name", name},
                        {"variant", variant},
                        {"record", record},
                        {"symbol", build.symbol(variant == "vulkan" ? record + "_vulkan" : record)},
                        {"object", object},
                        {"knobs", knobs}});
    };
    for (const CpuKernel &kernel : build.table.kernels) {
        for (const Code &code : build.platform.all_code(kernel, build.profile)) {
            add(code.row, code.variant, kernel.name, code.object, values_of(code.knobs));
        }
    }
    for (const Setting &setting : build.table.settings) {
        for (const std::string &variant : build.platform.built()) {
            KnobValues knobs = build.profile.values(variant, setting.name);
            knobs.insert(setting.knobs.begin(), setting.knobs.end());
            add(setting.name, variant, setting.name, "", knobs);
        }
    }
    for (const Shader &shader : build.table.shaders) {
        KnobValues knobs = values_of(build.profile.tuned(shader.knobs, "vulkan", shader.name));
        if (!shader.has_items) {
            knobs.erase("items");
        }
        add(shader.name, "vulkan", shader.name, "", knobs);
    }
    // Always written: its date tells the build that this step is done.
    const std::filesystem::path path = build.folder / (build.table.unit + ".json");
    std::filesystem::remove(path);
    write_text(path, rows.dump(1) + "\n");
}

void print_tuned_knobs(const Profile &profile, const std::vector<std::string> &listings) {
    json tuned = json::object();
    for (const auto &[variant, rows] : rows_in(listings)) {
        for (const std::string &row : rows) {
            if (const KnobValues knobs = profile.values(variant, row); !knobs.empty()) {
                tuned[variant][row] = knobs;
            }
        }
    }
    std::cout << tuned << "\n";
}

void report_unknown_rows(const Profile &profile, const std::vector<std::string> &listings) {
    auto known = rows_in(listings);
    for (auto &[variant, names] : known) {
        for (const std::string &row : std::set(names)) {
            const std::vector<std::string> former = former_names(variant, row);
            names.insert(former.begin(), former.end());
        }
    }
    for (const Profile::Key &key : profile.keys()) {
        if (known.count(key.first) != 0 && known.at(key.first).count(key.second) == 0) {
            std::cerr << "warning: ignoring the profile's variants." << key.first << ".kernels."
                      << key.second << ", as this build has no such kernel\n";
        }
    }
}

}  // namespace sylvite::compile
