// The step that lets dense kernels serve any strides: copies to and from tiles in the cache. Of the
// shuffle kernels it needs only the tables', which keeps small what a conversion alone links.
#pragma once

#include "move/table.h"

namespace sylvite::internal {

// It keeps the table of its last copy, as tile after tile has the same.
class Packer {
public:
    void copy(const Call &call, CopyNest &nest);

private:
    bool copy_by_table(const Call &call, CopyNest nest);
    bool has_table_for(const CopyNest &nest, int most_windows);

    PermutationTable table_;
    CopyLoops pattern_;  // The loops within the vector that was last planned.
    int size_ = 0;
    bool has_table_ = false;
};

}  // namespace sylvite::internal
