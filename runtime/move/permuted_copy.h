// One pass over a copy's nest, by the kernel that should take the fewest cycles.
#pragma once

#include <array>

#include "move/copy_nest.h"
#include "move/table.h"

namespace sylvite::internal {

struct CopyHints {
    bool stream = false;  // If the runs allow it. Then finish_streaming() must follow.
    int64_t steps = 0;    // The origins will move by multiples of these bits.
    int64_t repeats = 1;  // How often the plan will run.
};

class PermutedCopy {
public:
    PermutedCopy(const Call &call, const CopyNest &nest, const CopyHints &hints = {});

    // With both origins moved by these many bytes.
    void run(int64_t to_offset = 0, int64_t from_offset = 0) const;

    // A rough figure for one run in the first-level cache, to compare plans by.
    [[nodiscard]] float cycles() const { return cycles_; }
    [[nodiscard]] bool streams() const { return streams_; }
    [[nodiscard]] const char *kernel_name() const { return code_->name; }

private:
    enum class Method : uint8_t { kRuns, kLines, kStream, kInLanes, kSquares, kTable };

    void choose_for_runs(const CopyHints &hints);
    void choose_for_words();
    void consider_table(const Call &call, const CopyHints &hints);
    void find_kernel(const Call &call);
    void cut_into_blocks();
    void run_block(char *to, const char *from) const;

    // The kernel takes the first four loops: the run, the output's densest, the input's densest
    // and one more. `tiles_` cuts them to what it should take at once, and has the rest.
    CopyNest nest_;
    Tiles tiles_;
    Method method_ = Method::kRuns;
    bool streams_ = false;
    float cycles_ = 0;
    const sylvitek_code *code_ = nullptr;
    PermutationTable table_;
    std::array<int32_t, 2> table_steps_;
};

}  // namespace sylvite::internal
