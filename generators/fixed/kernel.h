// A standalone kernel: Halide's functions, and the C function that calls them.
#pragma once

#include <Halide.h>

#include <filesystem>
#include <string>
#include <vector>

#include "generators/fixed/request.h"
#include "schedules/knobs.h"

namespace sylvite::fixed {

struct Kernel {
    struct Operand {
        std::string name;
        Halide::Type element;
        bool is_output;
    };
    // A function takes the buffers of these operands, in their order, and may then take the byte
    // in which it reports a doubt.
    struct Call {
        Halide::Module module;
        std::vector<std::string> operands;
        bool reports_doubt = false, needs_doubt = false;
    };

    std::vector<Operand> operands;
    std::vector<Call> calls;
};

struct Options {
    std::string function;
    Halide::Target target;
    schedules::CpuKnobs knobs;
    Halide::AutoschedulerParams scheduler;  // Without a name for the hand schedule.
    bool may_use_heap;
};

Kernel kernel_of(const Request &request, const Options &options);

// Writes FUNCTION.c and include/FUNCTION.h. With `for_tuner`, FUNCTION_argv takes the addresses of
// the operands in an array.
void write_c(const Kernel &kernel, const std::string &function, const std::string &description,
             const std::filesystem::path &folder, bool for_tuner);

}  // namespace sylvite::fixed
