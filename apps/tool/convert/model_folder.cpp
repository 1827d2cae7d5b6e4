#include "convert/model_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "convert/model_json.h"
#include "io/file_error.h"
#include "io/path.h"

namespace sylvite::tool {
namespace {

namespace fs = std::filesystem;

constexpr const char *kWeightsName = "model.safetensors";

// Git's and the hub client's records describe the old weights, and may hold a copy of them.
bool is_bookkeeping(const fs::path &name) { return name == ".git" || name == ".cache"; }

// NOLINTNEXTLINE(misc-no-recursion): a folder that leads back to one above it is refused.
void list_files(ModelFolder &model, const fs::path &within, const fs::path &ignored) {
    std::error_code error;
    const std::string folder = model.path_of(within.u8string());
    for (const fs::directory_entry &entry : fs::directory_iterator(as_path(folder), error)) {
        const fs::path name = within / entry.path().filename();
        std::error_code absent;
        if (is_bookkeeping(name) || fs::equivalent(entry.path(), ignored, absent)) {
            continue;
        }
        if (!entry.is_directory(absent)) {
            if (entry.is_symlink() && !entry.exists(absent)) {
                throw FileError(entry.path().u8string(), "is a link to a file that is missing");
            }
            const InputFile readable(entry.path().u8string());
            model.files.push_back(name.generic_u8string());
            continue;
        }
        for (fs::path above = name; !above.empty();) {
            above = above.parent_path();
            if (fs::equivalent(entry.path(), as_path(model.path) / above)) {
                throw FileError(entry.path().u8string(), "is a link to a folder that holds it");
            }
        }
        model.folders.push_back(name.generic_u8string());
        list_files(model, name, ignored);
    }
    if (error) {
        throw FileError(folder, "cannot read", error.message());
    }
}

// The file at the top with the usual name, or else the only one with its ending.
std::optional<std::string> choose_file(const ModelFolder &model, const std::string &usual) {
    if (model.has_file(usual)) {
        return usual;
    }
    const std::string ending = usual.substr(usual.find('.'));
    std::optional<std::string> chosen;
    for (const std::string &name : model.files) {
        // macOS puts a "._NAME" beside each file on disks of other systems.
        if (name[0] == '.' || name.find('/') != std::string::npos || name.size() < ending.size() ||
            name.compare(name.size() - ending.size(), ending.size(), ending) != 0) {
            continue;
        }
        if (chosen || name.find("-of-") != std::string::npos) {
            throw FileError(model.path, fmt::format("it has {}, but no {}.index.json that says "
                                                    "which files make the model",
                                                    name, kWeightsName));
        }
        chosen = name;
    }
    return chosen;
}

std::string shard_name(const std::string &index_path, const std::string &given) {
    const fs::path name = as_path(given);
    if (name.has_root_path() || std::find(name.begin(), name.end(), "..") != name.end()) {
        throw FileError(index_path, fmt::format("'{:.200}' lies outside the folder", given));
    }
    return name.lexically_normal().generic_u8string();
}

std::set<std::string> shard_names(const ModelFolder &model) {
    if (!model.index) {
        if (const std::optional<std::string> name = choose_file(model, kWeightsName)) {
            return {*name};
        }
        throw FileError(model.path,
                        model.has_file("pytorch_model.bin") ||
                                model.has_file("pytorch_model.bin.index.json")
                            ? "its weights are PyTorch's .bin; save them as .safetensors"
                            : "the folder has no .safetensors file");
    }
    const std::string index_path = model.path_of(*model.index);
    std::set<std::string> names;
    read_index(index_path, [&](const std::string &, const std::string &given) {
        names.insert(shard_name(index_path, given));
    });
    for (const std::string &name : names) {
        if (!model.has_file(name)) {
            throw FileError(index_path, fmt::format("the shard '{:.200}' is missing", name));
        }
    }
    if (model.has_file(kWeightsName) && names.count(kWeightsName) == 0) {
        throw FileError(model.path, fmt::format("it has both {} and shards; move away the one "
                                                "that is out of date",
                                                kWeightsName));
    }
    return names;
}

}  // namespace

ModelFolder::ModelFolder(std::string folder, const std::string &ignored) : path(std::move(folder)) {
    list_files(*this, "", as_path(ignored));
    std::sort(files.begin(), files.end());
    index = choose_file(*this, std::string(kWeightsName) + ".index.json");
    for (const std::string &name : shard_names(*this)) {
        shards.push_back({path_of(name), name, read_safetensors_header(InputFile(path_of(name)))});
    }
}

std::string ModelFolder::path_of(const std::string &name) const {
    return (as_path(path) / as_path(name)).u8string();
}

bool ModelFolder::has_file(const std::string &name) const {
    return std::binary_search(files.begin(), files.end(), name);
}

std::string ModelFolder::check_index(Plan &plan) const {
    if (!index) {
        return "";
    }
    const std::string index_path = path_of(*index);
    return read_index(index_path, [&](const std::string &tensor, const std::string &given) {
        const Step *step = plan.find(tensor);
        if (step == nullptr || step->shard->name != shard_name(index_path, given)) {
            throw FileError(index_path, fmt::format("tensor '{:.200}'", tensor),
                            fmt::format("it is not in {:.200}", given));
        }
    });
}

}  // namespace sylvite::tool
