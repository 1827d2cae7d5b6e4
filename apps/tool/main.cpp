#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "command_line.h"
#include "io/printable.h"

namespace {

void report(const std::string &message) {
    std::fprintf(stderr, "sylvite: %s\n", sylvite::tool::printable(message).c_str());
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
