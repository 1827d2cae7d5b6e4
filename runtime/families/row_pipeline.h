// All stages of a program along axes, on rows that are staged once if they must be at all.
#pragma once

#include "families/invocation.h"
#include "families/rows.h"

namespace sylvite::internal {

class RowPipeline {
public:
    static constexpr int64_t kLongestRow = 1 << 16;

    // The program must have `whole_rows`, every vector be in range, and no sum over rows be wanted.
    RowPipeline(const Site &site, const sylvitek_program &program, const Rows &rows);

    // The kernel that takes these rows through all stages at once, or null if they go one by one.
    static const sylvitek_kernel *fused_kernel(const Call &call, const sylvitek_program &program,
                                               const Rows &rows);

    // Rows in doubt, and perhaps their neighbours, are left as they were and handed to `redo`.
    void run(IndexRange band, FunctionRef<void(IndexRange)> redo);

private:
    [[nodiscard]] bool lies_in_place(Piece &piece) const;
    [[nodiscard]] char *plane(int slot) const {
        return planes_.data() + ((slot - SYLVITEK_FIRST_PLANE) * plane_pitch_);
    }
    [[nodiscard]] IndexRange rows_of(const Piece &piece) const {
        return rows_.are_columns() ? piece.area.inner : piece.area.outer;
    }
    void run_fused(const Piece &piece, FunctionRef<void(IndexRange)> redo) const;
    // False, with nothing written, if a row is in doubt.
    bool run_stages(const Piece &piece);
    void bind(Invocation &invocation, const sylvitek_stage &stage, int ports, const Piece &piece,
              IndexRange elements) const;
    void reduce(const sylvitek_stage &stage, const Piece &piece);
    void write(const sylvitek_stage &stage, const Piece &piece) const;

    const Site &site_;
    const sylvitek_program &program_;
    const sylvitek_stage &whole_;
    const Rows &rows_;
    const sylvitek_kernel *fused_;
    std::array<uint8_t, SYLVITEK_MOST_OPERANDS> places_;  // Of each operand among whole_'s ports.
    int64_t plane_pitch_;
    Scratch planes_;
    Room parts_;
};

}  // namespace sylvite::internal
