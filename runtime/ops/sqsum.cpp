#include "kernels/sqsum.h"

#include <array>

#include "families/operation.h"
#include "sylvite/sqsum.h"

sylvite_status sylvite_sqsum_describe(const sylvite_tensor *x, sylvite_tensor *out,
                                      const sylvite_sqsum_options *options) {
    const std::array<const sylvite_tensor *, 2> tensors = {x, nullptr};
    return sylvitek_describe(&sylvitek_operation_sqsum, tensors.data(), options, out);
}
