#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "command_line.h"

namespace {

// Messages quote names and files' contents, which must not break the line or steer the terminal.
void report(std::string message) {
    for (char &c : message) {
        if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
            c = '?';
        }
    }
    std::fprintf(stderr, "sylvite: %s\n", message.c_str());
}

}  // namespace

int main(int argc, char **argv) {
    try {
        return sylvite::tool::run_command_line(argc, argv);
    } catch (const std::bad_alloc &) {
        report("out of memory");
    } catch (const std::exception &error) {
        report(error.what());
    }
    return 1;
}
