// What the programs that the build runs share: their NAME=VALUE arguments and their errors.
#pragma once

#include <Halide.h>

#include <iostream>
#include <string>
#include <vector>

namespace sylvite::compile {

class CommandLine {
public:
    CommandLine(int count, char **words) : words_(words + 1, words + count) {}

    [[nodiscard]] std::vector<std::string> all(const std::string &name) const {
        std::vector<std::string> values;
        for (const std::string &word : words_) {
            if (Halide::Internal::starts_with(word, name + "=")) {
                values.push_back(word.substr(name.size() + 1));
            }
        }
        return values;
    }

    // The last one, or else empty.
    [[nodiscard]] std::string value(const std::string &name) const {
        const std::vector<std::string> values = all(name);
        return values.empty() ? "" : values.back();
    }

    [[nodiscard]] const std::vector<std::string> &words() const { return words_; }

private:
    std::vector<std::string> words_;
};

// The message of what `work` throws. Halide's errors are not std::exceptions.
template <class Work> std::optional<std::string> failure_of(const Work &work) {
    try {
        work();
    } catch (const Halide::Error &error) {
        return error.what();
    } catch (const std::exception &error) {
        return error.what();
    }
    return std::nullopt;
}

template <class Work> int exit_status_of(const Work &work) {
    const std::optional<std::string> failure = failure_of(work);
    if (failure) {
        std::cerr << "error: " << *failure << "\n";
    }
    return failure ? 1 : 0;
}

}  // namespace sylvite::compile
