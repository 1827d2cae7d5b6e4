// What pow's kernels and its runtime agree on: chiefly the scalar exponents that have kernels of
// their own. Plain C++.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sylvite::algorithms {

enum class PowFunction : uint8_t { kPow, kPowr, kPown, kRootn };

constexpr bool takes_integer(PowFunction function) {
    return function == PowFunction::kPown || function == PowFunction::kRootn;
}

// A kernel is given a multiple of this many elements. A shortcut's may work in place.
inline constexpr int kPowTile = 64;

// Beside its result, a kernel writes this byte for an element that it leaves to another, else 0.
inline constexpr uint8_t kUnfinished = 0xFF;

// x^n, or for a root x^(1/n).
struct Shortcut {
    int n;
    bool is_root = false;
    bool is_rootn = false;  // With rootn's special cases, which differ from pow's at -infinity.

    // The operand y or n that asks for it.
    [[nodiscard]] constexpr double operand(PowFunction function) const {
        return is_root && function == PowFunction::kPow ? 1.0 / n : n;
    }

    [[nodiscard]] constexpr bool serves(PowFunction function) const {
        switch (function) {
        case PowFunction::kPow: return !is_rootn;
        case PowFunction::kPown: return !is_root;
        case PowFunction::kRootn: return is_rootn || n == 1 || n == -1;
        default: return false;
        }
    }
};

// Each is one correctly rounded operation, so it serves every accuracy and every base.
inline constexpr std::array<Shortcut, 6> kExactShortcuts = {
    {{2}, {2, true}, {-1}, {1}, {0}, {2, true, true}}};

// These keep the default bound, and leave bases of extreme size to the general kernel.
inline constexpr std::array<Shortcut, 8> kShortSequences = {
    {{3}, {4}, {-2}, {-3}, {-4}, {-2, true}, {-2, true, true}, {3, true, true}}};

// The index in `shortcuts` of the one for this operand, or -1.
template <class Shortcuts>
constexpr int find_shortcut(const Shortcuts &shortcuts, PowFunction function, double operand) {
    for (size_t i = 0; i < shortcuts.size(); ++i) {
        if (shortcuts[i].serves(function) && shortcuts[i].operand(function) == operand) {
            return static_cast<int>(i);
        }
    }
    return -1;
}

// The sizes of y that small_exponent_power() takes.
inline constexpr float kLeastSmallExponent = 0.25;
inline constexpr float kMostSmallExponent = 4;

// In a type of so many bits.
constexpr bool is_small_exponent(int width, double y) {
    const double size = y < 0 ? -y : y;
    return width == 32 && size >= kLeastSmallExponent && size <= kMostSmallExponent;
}

// The mode of a shader at default accuracy, which follows the CPU's choice of kernel so as to give
// its bits.
enum PowPath : int32_t {  // NOLINT(performance-enum-size): a specialisation constant.
    kGeneralPath,
    kPathByOperand,  // The exponent is a scalar that only the device can read.
    kSmallExponentPath,
    kFirstShortcutPath,
    kFirstSequencePath = kFirstShortcutPath + kExactShortcuts.size()
};

constexpr int32_t path_for_scalar(PowFunction function, int width, double operand) {
    if (const int index = find_shortcut(kExactShortcuts, function, operand); index >= 0) {
        return kFirstShortcutPath + index;
    }
    if (const int index = find_shortcut(kShortSequences, function, operand); index >= 0) {
        return kFirstSequencePath + index;
    }
    return function == PowFunction::kPow && is_small_exponent(width, operand) ? kSmallExponentPath
                                                                              : kGeneralPath;
}

}  // namespace sylvite::algorithms
