// Staging between the floats of 16 bits and more. It is a unit of its own, so that a program whose
// operations take no other type links no other conversion.
#include "generators/operations/staging.h"

namespace sylvite::recipe::detail {
namespace {

const compile::Rows rows([](compile::Table &table) {
    std::vector<Conversion> conversions = to_and_from_arithmetic({Type::f16, Type::bf16});
    conversions.push_back({Type::f32, Type::f64, false});
    conversions.push_back({Type::f64, Type::f32, false});
    add_conversions(table, conversions, "sylvitek_float_conversion", "NULL");
});

}  // namespace
}  // namespace sylvite::recipe::detail
