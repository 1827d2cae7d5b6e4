#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace sylvite::tool {

// One self-erasing line on standard error, if that is a terminal: "LABEL 42%", once the program has
// run for half a second. With a total of 0 it is the label alone, at once, for a step that cannot
// report how far it has come.
class Progress {
public:
    Progress(std::string label, uint64_t total);
    Progress(const Progress &) = delete;
    Progress &operator=(const Progress &) = delete;
    ~Progress();

    // Reads the clock: call it for each block of work, not for each element.
    void advance(uint64_t amount);

private:
    std::string label_;
    uint64_t total_;
    uint64_t done_ = 0;
    std::chrono::steady_clock::time_point next_draw_;
    bool on_terminal_;
    bool drawn_ = false;
};

}  // namespace sylvite::tool
