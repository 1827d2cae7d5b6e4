// Inputs aimed at the places where a pow goes wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "accuracy/oracle.h"

namespace sylvite::accuracy {

const std::vector<std::string> &region_names();

// `count` pairs from region_names()[region], the same ones for the same seed.
std::vector<Operands> sample_region(const FloatType &type, Function function, size_t region,
                                    uint64_t seed, size_t count);

// Gives all pairs one exponent, of either sign and at most 8 in size, often one with a shortcut.
void share_one_exponent(const FloatType &type, Function function, uint64_t seed,
                        std::vector<Operands> &pairs);

// The bit patterns from `first` on, each with the exponent `y`.
std::vector<Operands> consecutive_bases(uint64_t first, uint64_t y, size_t count);

// Every pair of zeros, infinities, NaNs, ones, the ends of each range, and odd, even and
// fractional numbers, in both signs.
std::vector<Operands> special_pairs(const FloatType &type, Function function);

}  // namespace sylvite::accuracy
