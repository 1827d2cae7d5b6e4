// The pointers through which the runner's copy of the library reaches each generated kernel.
#pragma once

#include <vector>

namespace sylvite::tune {

struct Slot {
    const char *symbol;
    void *function = nullptr;
    bool used = false;

    template <class Function> Function *use() {
        used = true;
        return reinterpret_cast<Function *>(function);
    }
};

// Defined by forwarders.cmake.
extern std::vector<Slot> slots;

}  // namespace sylvite::tune
