// Operations that no family can run, for test_recipe_mistakes.py. MISTAKE chooses one.
#include <cstdlib>
#include <map>
#include <string>
#include <sylvite/recipe.hpp>

namespace {

using namespace sylvite::recipe;

Operation chosen() {
    const auto plain = [](Declaration family) { return family.input("x").output("out"); };
    const std::map<std::string, std::function<Operation()>> all = {
        {"sum_in_map",
         [&] { return plain(map("f")).recipe([](Operands &in) { return sum(in["x"]); }); }},
        {"window_in_rows",
         [&] {
             return plain(along_axes("f")).recipe([](Operands &in) { return window_sum(in["x"]); });
         }},
        {"element_of_strided",
         [&] { return plain(strided_window("f")).recipe([](Operands &in) { return in["x"]; }); }},
        {"unknown_name",
         [&] { return plain(map("f")).recipe([](Operands &in) { return in["y"]; }); }},
        {"reads_output",
         [&] { return plain(map("f")).recipe([](Operands &in) { return in["out"]; }); }},
        {"too_many_results",
         [&] {
             return plain(map("f")).recipe([](Operands &in) { return Results{in["x"], in["x"]}; });
         }},
        {"varies_in_row",
         [&] {
             return plain(along_axes("f")).per_row().recipe([](Operands &in) { return in["x"]; });
         }},
    };
    const char *name = std::getenv("MISTAKE");  // NOLINT(concurrency-mt-unsafe)
    return all.at(name != nullptr ? name : "sum_in_map")();
}

const Operation operation = chosen();

}  // namespace
