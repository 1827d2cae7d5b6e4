#include <fmt/core.h>

#include "commands.h"

namespace sylvite::tool {

void run_info() {
    fmt::print("version: {}\nisa: {}\nthreads: {}\n", version(), sylvite_isa_name(get_isa()),
               get_num_threads());
}

}  // namespace sylvite::tool
