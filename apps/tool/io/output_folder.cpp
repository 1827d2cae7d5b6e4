#include "io/output_folder.h"

#include <fmt/format.h>

#include <fstream>
#include <random>
#include <utility>

#include "io/file_error.h"
#include "io/path.h"

namespace sylvite::tool {

namespace fs = std::filesystem;

fs::path resolved_path(const std::string &path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(as_path(path), error), error);
    if (error || path.empty()) {
        throw FileError(path, "cannot find", error ? error.message() : "the name is empty");
    }
    return resolved.has_filename() ? resolved : resolved.parent_path();
}

void OutputFolder::check_place(const std::string &path) {
    const fs::path target = resolved_path(path);
    std::error_code error;
    if (!fs::exists(fs::symlink_status(target, error))) {
        return;
    }
    if (!fs::is_directory(target, error)) {
        throw FileError(path, "it exists and is not a folder");
    }
    if (!fs::is_empty(target, error)) {
        throw FileError(path, error ? error.message() : "the folder exists and is not empty");
    }
    // The shell would be left in a folder that is gone.
    if (fs::equivalent(target, ".", error)) {
        throw FileError(path, "the working folder cannot be replaced; name a new one inside it");
    }
}

OutputFolder::OutputFolder(std::string path, const std::vector<std::string> &folders,
                           const std::vector<std::string> &files)
    : path_(std::move(path)), target_(resolved_path(path_)),
      temporary_(target_.parent_path() / fmt::format(".sylvite-{:08x}", std::random_device()())) {
    const auto make_folder = [&](const fs::path &folder) {
        removal_.add([&] {
            if (std::error_code error; !fs::create_directory(folder, error)) {
                throw FileError(path_, "cannot write", error.message());
            }
            return folder.u8string();
        });
    };
    make_folder(temporary_);
    // An empty folder is replaced now, which shows before the work whether that can be done.
    if (std::error_code error; fs::exists(target_, error)) {
        const fs::perms mode = fs::status(target_).permissions();
        fs::permissions(temporary_, mode | fs::perms::owner_all, error);
        removal_.add([&] {
            fs::rename(temporary_, target_, error);
            if (error) {
                throw FileError(path_, "cannot replace the folder",
                                error.message() + "; name a new one inside it");
            }
            fs::create_directory(temporary_, target_);
            return temporary_.u8string();
        });
    }
    for (const std::string &name : folders) {
        make_folder(temporary_ / as_path(name));
    }
    for (const std::string &name : files) {
        const fs::path file = temporary_ / as_path(name);
        removal_.add([&] {
            if (!std::ofstream(file)) {
                throw FileError::from_errno(final_name(name), "write");
            }
            return file.u8string();
        });
    }
}

OutputFile OutputFolder::open(const std::string &name) const {
    return {final_name(name), (temporary_ / as_path(name)).u8string()};
}

std::string OutputFolder::final_name(const std::string &name) const {
    return (as_path(path_) / as_path(name)).u8string();
}

void OutputFolder::commit() {
    std::error_code error;
    fs::rename(temporary_, target_, error);
    if (error) {
        throw FileError(path_, "cannot replace", error.message());
    }
    removal_.keep();
}

}  // namespace sylvite::tool
