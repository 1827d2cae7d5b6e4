#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/output_file.h"
#include "io/temporary.h"

namespace sylvite::tool {

// Absolute, with links followed as far as it exists, and without a separator at its end.
std::filesystem::path resolved_path(const std::string &path);

// A folder that appears whole or not at all: a temporary one beside it, which commit() renames.
// It never replaces data, so unlike an OutputFile it does not wait for the disk.
class OutputFolder {
public:
    // Throws FileError unless `path` is absent or an empty folder.
    static void check_place(const std::string &path);

    // Makes all that it will hold at once, the files empty. Each folder follows its parent.
    OutputFolder(std::string path, const std::vector<std::string> &folders,
                 const std::vector<std::string> &files);

    [[nodiscard]] OutputFile open(const std::string &name) const;
    void commit();

private:
    [[nodiscard]] std::string final_name(const std::string &name) const;  // For messages.

    std::string path_;  // As the user spelled it.
    std::filesystem::path target_;
    std::filesystem::path temporary_;
    Temporary removal_;
};

}  // namespace sylvite::tool
