// Carries tensors from one file to another, a tile at a time. Each of a few threads reads a tile,
// converts it and writes it, so the three overlap and a tile stays in one core's cache.
#pragma once

#include <cstdint>
#include <vector>

#include "convert/plan.h"
#include "io/input_file.h"
#include "io/output_file.h"
#include "io/progress.h"

namespace sylvite::tool {

struct Transfer {
    Step *step = nullptr;
    uint64_t offset = 0;         // Of the result in the output.
    uint64_t scales_offset = 0;  // Likewise, for Action::kQuantize.
    size_t swapped_word = 1;     // As in NpyHeader.
};

class Stream {
public:
    Stream(const Job &job, const ConvertArguments &arguments, const Block &block,
           uint64_t total_bytes);

    // Adds to the loss of each step. Into a pipe, the results must follow one another in the order
    // given. Throws FileError for a value that the conversion would ruin.
    void carry(const InputFile &input, OutputFile &output, const std::vector<Transfer> &transfers);

    // Converts a tensor that is in memory, as carry() would. `add` may be null.
    void convert_tensor(const Tensor &x, const Tensor *add, const Tensor &out,
                        uint64_t first_index) const;

    // Throws FileError if values overflowed where that is not allowed.
    void check_overflow(const Step &step, const Loss &loss) const;

    [[nodiscard]] sylvite_context *cpu() const { return cpu_; }

private:
    class Worker;

    const ConvertArguments &arguments_;
    Block block_;
    int threads_;
    Context cpu_;  // Of one thread.
    sylvite_context *context_;
    Progress progress_;
};

}  // namespace sylvite::tool
