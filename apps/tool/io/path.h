#pragma once

#include <filesystem>
#include <string>

namespace sylvite::tool {

// The only way from a name to a path; u8string() is the way back. On Windows, path's own
// constructor and string() do not take a name for UTF-8. Elsewhere all of them pass any bytes.
inline std::filesystem::path as_path(const std::string &name) {
    return std::filesystem::u8path(name);
}

}  // namespace sylvite::tool
