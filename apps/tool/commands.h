// What each command takes. command_line.cpp fills these in and is the only file that includes
// CLI11, which is slow to compile.
#pragma once

#include <string>

#include "sylvite/sylvite.hpp"

namespace sylvite::tool {

// What every command that turns one file into another is given.
struct Job {
    std::string input;
    std::string output;
    sylvite_context *context = nullptr;
    bool on_device = false;
};

void run_info();

}  // namespace sylvite::tool
