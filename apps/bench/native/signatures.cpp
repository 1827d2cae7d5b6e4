// The signatures of Sylvite's operations, for sylvite_bench/operations.py.
#include "families/signatures.h"

#include <sstream>
#include <string>

namespace {

using namespace sylvite::internal;

// As a Python literal. Names and choices hold no quotes.
std::string described(const sylvitek_operation &operation) {
    std::ostringstream text;
    text << "{'name': '" << operation.name << "', 'unlisted': " << +operation.unlisted
         << ", 'address': " << reinterpret_cast<uintptr_t>(&operation)
         << ", 'defaults': " << reinterpret_cast<uintptr_t>(operation.defaults)
         << ", 'options_size': " << operation.options_size << ", 'operands': [";
    for (int index = 0; index < operation.operand_count; ++index) {
        const sylvitek_operand &own = operation.operands[index];
        text << "('" << own.name << "', " << +own.is_output << ", " << +own.shape << ", "
             << own.types << ", " << own.field << "), ";
    }
    text << "], 'options': [";
    for (int index = 0; index < operation.option_count; ++index) {
        const sylvitek_option &own = operation.options[index];
        text << "('" << own.name << "', " << +own.kind << ", " << +own.required << ", " << own.field
             << ", " << own.count_field << ", [";
        for (int32_t choice = 0; choice < choice_count(own); ++choice) {
            text << "'" << own.choices[choice] << "', ";
        }
        text << "]), ";
    }
    return text.str() + "]}, ";
}

}  // namespace

extern "C" const char *bench_signatures() {
    static const std::string all = [] {
        std::string text;
        for (const sylvitek_operation *operation : operations_of(built_in_library())) {
            text += described(*operation);
        }
        return text;
    }();
    return all.c_str();
}
