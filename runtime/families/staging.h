// Kernels take dense rows of their own types. This gives them any area of a grid in that form: in
// place where it already is, and otherwise through copies that stay in the cache.
#pragma once

#include <array>
#include <cstdint>

#include "core/function_ref.h"
#include "families/grid.h"
#include "families/kernel_arguments.h"
#include "move/packer.h"

namespace sylvite::internal {

// Rows that are dense, or that hold one value each.
struct Panel {
    char *data;
    int64_t pitch;  // In elements.
};

// One of the two types must be f32 or f64.
void convert_panel(const Call &call, Panel to, sylvite_dtype to_type, Panel from,
                   sylvite_dtype from_type, int64_t width, int64_t height);

// Where stages leave values for later ones. Each plane is a dense array.
struct Planes {
    // kOneEntry is entry 0 for every element.
    enum Indexing : uint8_t { kByInner, kByOuter, kByCounter, kOneEntry };

    char *data = nullptr;
    int64_t pitch = 0;  // In bytes, from one plane to the next.
    int64_t first = 0;  // The index of a plane's first entry.
    Indexing indexing = kByCounter;
    // In place of this plane there is one byte, which kernels set if they would have set any.
    int flag_slot = 0;
    char *flag = nullptr;

    [[nodiscard]] char *at(int slot, int64_t index, int size) const {
        return data + ((slot - SYLVITEK_FIRST_PLANE) * pitch) + ((index - first) * size);
    }
};

// The copies of one thread. It allocates only when something is staged.
class Workspace {
public:
    struct Copy {
        Room room;
        Packer packer;
        // The single element that fills it, which need not be written again.
        const char *filled_from = nullptr;
        int64_t filled = 0;
        uint8_t type = 0;
    };

    Copy &copy(int index) {
        if (!copies_) {
            copies_ = std::make_unique<Copies>();
        }
        std::unique_ptr<Copy> &own = (*copies_)[index];
        if (!own) {
            own.reset(new Copy);  // NOLINT(modernize-make-unique): that would clear it.
        }
        return *own;
    }

    Room spare;

private:
    using Copies = std::array<std::unique_ptr<Copy>, SYLVITEK_MOST_PORTS + 1>;
    std::unique_ptr<Copies> copies_;
};

// The part of an area that one call of a kernel takes.
struct Piece {
    Area area;
    std::array<Panel, SYLVITEK_MOST_PORTS> panels;
    bool vectors_constant, rows_constant;
    bool is_staged;
    uint64_t counter;  // At its first element, and then per step along each direction.
    int64_t counter_step, counter_pitch;
    // Its visitor sets this to have no output copied back, but for the ranges of the outer
    // direction that it gives to `copy_back`. That is null unless the piece is staged.
    mutable bool is_abandoned = false;
    const FunctionRef<void(IndexRange)> *copy_back = nullptr;
};

struct Staging {
    // Which direction must not be cut, as a reduction runs along it.
    enum Whole : uint8_t { kNeither, kInner, kOuter };

    const Call &call;
    const Grid &grid;
    const Planes &planes;
    Workspace &workspace;
    const sylvitek_port *ports;
    int inputs, outputs;
    Whole whole = kNeither;
    bool takes_constants = true;
    bool may_overwrite = true;  // If not, an input that is also an output is copied first.

    // Covers the area with pieces. What `visit` writes to an output's panel reaches the output.
    void run(const Area &area, FunctionRef<void(const Piece &)> visit) const;
};

}  // namespace sylvite::internal
