// Staging to and from fp8, and from integers.
#include "generators/operations/staging.h"

namespace sylvite::recipe::detail {
namespace {

const compile::Rows rows([](compile::Table &table) {
    std::vector<Conversion> conversions = to_and_from_arithmetic({Type::e4m3fn, Type::e5m2});
    for (const Type type : {Type::boolean, Type::i8, Type::u8, Type::i16, Type::u16, Type::i32,
                            Type::u32, Type::i64, Type::u64}) {
        conversions.push_back({type, Type::f32, true});
        conversions.push_back({type, Type::f64, true});
    }
    add_conversions(table, conversions, "sylvitek_conversion",
                    "sylvitek_float_conversion(from, to)");
});

}  // namespace
}  // namespace sylvite::recipe::detail
