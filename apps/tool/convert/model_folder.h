// A model's folder, as Hugging Face's libraries save it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "convert/plan.h"

namespace sylvite::tool {

inline constexpr const char *kConfigName = "config.json";

// Names are relative to the folder. Links are followed.
struct ModelFolder {
    // Reads the header of every shard. Leaves out `ignored`, which may lie inside.
    ModelFolder(std::string folder, const std::string &ignored);

    [[nodiscard]] std::string path_of(const std::string &name) const;
    [[nodiscard]] bool has_file(const std::string &name) const;

    // Throws FileError unless each tensor is where the index says. Returns as read_index().
    [[nodiscard]] std::string check_index(Plan &plan) const;

    std::string path;
    std::vector<std::string> folders;  // Each after its parent.
    std::vector<std::string> files;    // All of them, in order.
    std::optional<std::string> index;
    std::vector<Shard> shards;
};

}  // namespace sylvite::tool
