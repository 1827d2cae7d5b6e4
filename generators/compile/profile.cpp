// Every release reads every earlier format, so a knob stays here after the schedules have stopped
// using it.
#include "generators/compile/profile.h"

#include <Halide.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace sylvite::compile {
namespace {

using Halide::Internal::ends_with;
using nlohmann::json;
using Names = std::vector<std::string>;

[[noreturn]] void refuse(const std::string &field, const std::string &fault) {
    throw std::runtime_error(field + " " + fault);
}

std::string listed(const Names &names) {
    std::string text;
    for (const std::string &name : names) {
        text += text.empty() ? "" : &name == &names.back() ? " and " : ", ";
        text += name;
    }
    return text;
}

void check_keys(const json &object, const std::string &prefix, const Names &known,
                const std::string &rule) {
    for (const auto &item : object.items()) {
        if (std::find(known.begin(), known.end(), item.key()) == known.end()) {
            refuse(prefix + item.key(), rule + listed(known));
        }
    }
}

const json &member(const json &object, const std::string &prefix, const std::string &key,
                   const std::string &type) {
    if (!object.contains(key)) {
        refuse(prefix + key, "is missing");
    }
    const json &value = object.at(key);
    if (value.type_name() != type) {
        refuse(prefix + key,
               std::string("has type ") + value.type_name() + ", but must have type " + type);
    }
    return value;
}

Names knobs_of(const std::string &variant, const std::string &row) {
    if (variant == "vulkan") {
        return {"items", "workgroup_size"};
    }
    if (ends_with(row, "_grain")) {
        return {"grain_bytes"};
    }
    if (ends_with(row, "_tiles")) {
        return {"band_bytes", "tile_bytes"};
    }
    return {"prefetch_bytes", "unroll", "vector_bytes"};
}

int knob_value(const json &value, const std::string &knob, const std::string &field) {
    static const std::map<std::string, std::vector<int>> choices = {
        {"vector_bytes", {0, 8, 16, 32, 64, 128, 256}},
        {"workgroup_size", {64, 128, 256, 512, 1024}}};
    static const std::map<std::string, std::pair<int, int>> ranges = {
        {"unroll", {1, 16}},
        {"prefetch_bytes", {0, 1 << 20}},
        {"grain_bytes", {4096, 1 << 30}},
        {"tile_bytes", {1024, 1 << 24}},
        {"band_bytes", {1024, 1 << 30}},
        {"items", {1, 32}}};
    const auto number = value.get<double>();
    const std::string found = "is " + value.dump() + ", but must be ";
    if (const auto allowed = choices.find(knob); allowed != choices.end()) {
        if (std::count(allowed->second.begin(), allowed->second.end(), number) == 0) {
            refuse(field, found + "one of " + json(allowed->second).dump());
        }
    } else if (const auto [least, most] = ranges.at(knob);
               number < least || number > most || number != std::floor(number)) {
        refuse(field, found + "a whole number from " + std::to_string(least) + " to " +
                          std::to_string(most));
    }
    return static_cast<int>(number);
}

void read_variant(const json &section, const std::string &variant,
                  std::map<Profile::Key, KnobValues> &entries) {
    const std::string prefix = "variants." + variant + ".";
    check_keys(section, prefix, {"machine", "halide", "sylvite", "kernels"},
               "is not a field; the fields are ");
    for (const char *key : {"machine", "halide", "sylvite"}) {
        if (section.contains(key)) {
            member(section, prefix, key, "string");
        }
    }
    const json &kernels = member(section, prefix, "kernels", "object");
    const std::string in_kernels = prefix + "kernels.";
    for (const auto &kernel : kernels.items()) {
        const std::string &row = kernel.key();
        if (row.empty() ||
            row.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
            refuse(in_kernels + row, "is not a kernel's name");
        }
        const json &knobs = member(kernels, in_kernels, row, "object");
        const std::string in_row = in_kernels + row + ".";
        check_keys(knobs, in_row, knobs_of(variant, row), "is not a knob; this kernel has ");
        for (const auto &knob : knobs.items()) {
            entries[{variant, row}][knob.key()] = knob_value(
                member(knobs, in_row, knob.key(), "number"), knob.key(), in_row + knob.key());
        }
    }
}

// The first release's reader also took comments and a comma before a closing bracket.
json parse(const std::string &file) {
    if (!std::filesystem::is_regular_file(file)) {
        refuse("the profile", "is not a file");
    }
    std::ifstream stream(file, std::ios::binary);
    std::string text(std::istreambuf_iterator<char>(stream), {});
    for (;;) {
        try {
            return json::parse(text, nullptr, true, true);
        } catch (const json::parse_error &error) {
            const size_t at = error.byte - 1;
            const size_t comma = text.rfind(',', at);
            const auto only_comments_follow = [&] {
                const std::string between = text.substr(comma + 1, at - comma - 1);
                return json::accept(between + "0", true);
            };
            if (at >= text.size() || (text[at] != '}' && text[at] != ']') ||
                comma == std::string::npos || !only_comments_follow()) {
                refuse("the profile",
                       std::string("is not a JSON object in UTF-8. ") + error.what());
            }
            text[comma] = ' ';
        }
    }
}

std::map<Profile::Key, KnobValues> read(const std::string &file) {
    const json profile = parse(file);
    if (!profile.is_object()) {
        refuse("the profile", "is not a JSON object");
    }
    if (const json &format = member(profile, "", "sylvite_profile", "number"); format != 1) {
        refuse("sylvite_profile", "is " + format.dump() + ", but this release reads format 1");
    }
    check_keys(profile, "", {"sylvite_profile", "comment", "variants"},
               "is not a field; the fields are ");
    const json &variants = member(profile, "", "variants", "object");
    check_keys(variants, "variants.", {"avx512", "avx2", "baseline", "neon", "vulkan"},
               "is not a variant; the variants are ");
    std::map<Profile::Key, KnobValues> entries;
    for (const auto &variant : variants.items()) {
        read_variant(member(variants, "variants.", variant.key(), "object"), variant.key(),
                     entries);
    }
    return entries;
}

}  // namespace

Profile::Profile(const std::vector<std::string> &files) {
    for (const std::string &file : files) {
        try {
            files_.push_back(read(file));
        } catch (const std::exception &error) {
            throw std::runtime_error(file + ": " + error.what());
        }
    }
}

std::vector<Profile::Key> Profile::keys() const {
    std::vector<Key> all;
    for (const auto &file : files_) {
        for (const auto &entry : file) {
            all.push_back(entry.first);
        }
    }
    return all;
}

KnobValues Profile::values(const std::string &variant, const std::string &row) const {
    KnobValues values;
    std::vector<std::string> names = files_.empty() ? Names() : former_names(variant, row);
    names.push_back(row);
    for (const auto &file : files_) {
        for (const std::string &name : names) {
            if (const auto entry = file.find({variant, name}); entry != file.end()) {
                for (const auto &[knob, value] : entry->second) {
                    values[knob] = value;
                }
            }
        }
    }
    return values;
}

}  // namespace sylvite::compile
