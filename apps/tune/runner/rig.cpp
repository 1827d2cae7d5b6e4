#include "rig.h"

#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cmath>

namespace sylvite::tune {

void *symbol_of(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (symbol == nullptr) {
        throw std::runtime_error(dlerror());
    }
    return symbol;
}

double wall_seconds_of(const Work &work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void allow_wall_seconds(double seconds) { alarm(static_cast<unsigned>(std::ceil(seconds))); }

}  // namespace sylvite::tune
