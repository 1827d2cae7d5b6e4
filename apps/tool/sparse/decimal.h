// Numbers as text. A value that never passes through binary stays exact, however long it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sylvite::tool {

// The most by which a number's plain spelling is longer than any other.
inline constexpr size_t kMostGrowth = 24;

// Writes the number in its plain spelling: "+.2700D1" becomes "2.7". Returns the end of what it
// wrote, or null if the text is not a decimal number, an infinity or a NaN.
char *write_plain_number(std::string_view text, char *to);

// Whether a plain spelling is an integer written out in full.
bool is_integer(std::string_view plain);

// The sum of integers of any length, in their plain spelling.
std::string sum_integers(const std::vector<std::string_view> &terms);

}  // namespace sylvite::tool
