#include "sylvite/recipe.hpp"

namespace sylvite::recipe {
namespace {

// clang-format off
const Operation sqsum = strided_window("sqsum")
    .doc("The sum of squares in each window over the last axes; f64 for f64, and otherwise f32.\n"
         "Along an axis of extent n the result has ceil(n / stride) entries. Entry o covers window "
         "elements from o * stride - lead on, clipped to the tensor.")
    .input("x")
    .flag("square", true).doc("If not, the elements are added as they are.")
    .output("out").arithmetic_type()
    .declared_in("sylvite/sqsum.h", "sylvite_")
    .recipe([](Operands &in) { return window_sum(select(in["square"], square(in["x"]), in["x"])); });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
