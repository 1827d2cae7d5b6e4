#include "families/signatures.h"
#include "kernels/all.h"

namespace sylvite::internal {

const sylvitek_library &built_in_library() {
#define SYLVITEK_LIST_OF(unit) sylvitek_operations_##unit,
    static const sylvitek_operation *const *const units[] = {
        SYLVITEK_FOR_EACH_UNIT(SYLVITEK_LIST_OF) nullptr};
#undef SYLVITEK_LIST_OF
    static const sylvitek_library library = {SYLVITEK_LAYOUT, "sylvite", units};
    return library;
}

}  // namespace sylvite::internal
