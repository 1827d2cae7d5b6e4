#pragma once

namespace sylvite::tool {

// Parses the arguments and runs the command. Returns 0, or 2 after reporting a misuse; the
// command's own errors are thrown.
int run_command_line(int argc, char **argv);

}  // namespace sylvite::tool
