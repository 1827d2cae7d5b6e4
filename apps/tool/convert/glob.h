// The shell's patterns (*, ?, [a-z] and [!a-z]), since Windows has no fnmatch().
#pragma once

#include <cstddef>
#include <string_view>

namespace sylvite::tool {

// The length of the first item of `glob` if it matches `c`, and otherwise 0.
inline size_t match_item(std::string_view glob, char c) {
    const bool negated = glob.size() > 1 && (glob[1] == '!' || glob[1] == '^');
    const size_t first = negated ? 2 : 1;
    const size_t end = glob.find(']', first + 1);
    if (glob[0] != '[' || end == std::string_view::npos) {
        return glob[0] == '?' || glob[0] == c ? 1 : 0;
    }
    bool listed = false;
    for (size_t i = first; i < end; ++i) {
        const char least = glob[i];
        i += i + 2 < end && glob[i + 1] == '-' ? 2 : 0;
        listed = listed || (least <= c && c <= glob[i]);
    }
    return listed != negated ? end + 1 : 0;
}

inline bool matches_glob(std::string_view glob, std::string_view text) {
    // After a mismatch the latest star takes one more character. No earlier star need ever do so.
    size_t after_star = 0;
    size_t star_end = 0;
    size_t g = 0;
    for (size_t t = 0; t < text.size();) {
        if (g < glob.size() && glob[g] == '*') {
            after_star = ++g;
            star_end = t;
        } else if (const size_t length =
                       g < glob.size() ? match_item(glob.substr(g), text[t]) : 0) {
            g += length;
            ++t;
        } else if (after_star != 0) {
            g = after_star;
            t = ++star_end;
        } else {
            return false;
        }
    }
    return glob.find_first_not_of('*', g) == std::string_view::npos;
}

}  // namespace sylvite::tool
