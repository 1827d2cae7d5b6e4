#pragma once

#include <string>

namespace sylvite::tool {

// Names and files' contents that are quoted must not break the line or steer the terminal.
inline std::string printable(std::string text) {
    for (char &c : text) {
        if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
            c = '?';
        }
    }
    return text;
}

}  // namespace sylvite::tool
