#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace sylvite::tool {

// What is wrong with a file. main() prints it as one line and exits with status 1.
class FileError : public std::runtime_error {
public:
    FileError(const std::string &path, const std::string &cause)
        : std::runtime_error(path + ": " + cause) {}

    // `place` is "line 7", "byte 128", "tensor 'w'" or the like.
    FileError(const std::string &path, const std::string &place, const std::string &cause)
        : FileError(path, place + ": " + cause) {}

    // A system call's failure, as "PATH: cannot ACTION: REASON".
    static FileError from_errno(const std::string &path, const char *action) {
        const std::string reason = std::generic_category().message(errno);
        return {path, std::string("cannot ") + action, reason};
    }
};

}  // namespace sylvite::tool
