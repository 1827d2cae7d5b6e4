// The families on Vulkan: adds an operation's shaders to a table.
#pragma once

#include <string>
#include <vector>

#include "generators/compile/table.h"
#include "generators/recipe/program.h"

namespace sylvite::families {

// Defines, in the table's vulkan_source, a sylvitek_program_shaders for each program. With
// `heeds_flag`, a launch can be told to do nothing unless an earlier one has met a doubt.
void add_shaders(compile::Table &table, const recipe::detail::Signature &signature,
                 const std::vector<recipe::detail::Program> &programs, bool heeds_flag = false);

// The declarator of that array.
std::string c_shaders_of(const recipe::detail::Signature &signature);

// The row join_TYPE, which adds the parts of long rows.
void add_join_shader(compile::Table &table, recipe::Type arithmetic);

}  // namespace sylvite::families
