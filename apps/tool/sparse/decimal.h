// Decimal numbers. A value that never passes through a binary fraction stays exact, however long.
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

// Most numbers, those of up to 17 digits from 10^-30 to 10^16, fit one word that has this bit set.
inline constexpr uint64_t kPacked = uint64_t{1} << 63;
inline constexpr size_t kLongestUnpacked = 24;

// 0 for any other text, and with `integers_only` for any other number.
uint64_t pack_number(std::string_view text, bool integers_only);

// Writes the plain spelling, and returns its end.
char *unpack_number(uint64_t packed, char *to);

// Whether a plain spelling is an integer written out in full.
bool is_integer(std::string_view plain);

// An exponent may stand for an integer of this many digits, which covers every double.
inline constexpr size_t kMostExpandedDigits = 400;

// Writes out in full an integer whose plain spelling, from `plain` to `end`, has an exponent:
// "1e16". Returns the new end, or null if it is no integer or would have over kMostExpandedDigits.
char *expand_integer(char *plain, const char *end);

// Whether one plain spelling stands for less than another. -0 is below 0, and neither is a NaN.
bool is_less(std::string_view left, std::string_view right);

// The sum of integers of any length, in their plain spelling.
std::string sum_integers(const std::vector<std::string_view> &terms);

}  // namespace sylvite::tool
