// The files that a unit's program writes; table.h lists them.
#pragma once

#include <filesystem>

#include "generators/compile/llvm_stage.h"
#include "generators/compile/variants.h"

namespace sylvite::compile {

struct Build {
    Table table;
    Platform platform;
    Profile profile;
    LlvmStage stage;
    std::filesystem::path folder;
    bool may_emulate_fma;  // Even in the best variant that is built.

    // A user's library has its name in its symbols, which then cannot collide with Sylvite's.
    [[nodiscard]] std::string symbol(const std::string &name) const {
        return "sylvitek_" + (table.library.empty() ? "" : table.library + "__") + name;
    }
};

// Leaves a file alone that has this text already, so that what includes it is not compiled again.
void write_text(const std::filesystem::path &path, const std::string &text);

// Puts the row's name before the message of what `work` throws.
void for_row(const std::string &name, const std::function<void()> &work);

void write_records(const Build &build);
void write_shaders(const Build &build);
void write_object(const Build &build, const std::string &object);

// UNIT.json: the rows and their knobs, for the tuner.
void write_listing(const Build &build);

// Warns of the profile's entries for rows that none of these listings has.
void report_unknown_rows(const Profile &profile, const std::vector<std::string> &listings);
// Prints the profile's knobs for the listings' rows as JSON, by variant and row.
void print_tuned_knobs(const Profile &profile, const std::vector<std::string> &listings);

}  // namespace sylvite::compile
