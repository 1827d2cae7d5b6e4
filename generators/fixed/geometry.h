// The shape and layout of a kernel that is compiled for one of each.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace sylvite::algorithms::fixed {

// Reads "1x116x28x28", or one integer.
inline std::vector<int> integers(const std::string &name, const std::string &text) {
    std::vector<int> values;
    for (const std::string &part : Halide::Internal::split_string(text, "x")) {
        std::istringstream stream(part);
        _halide_user_assert(stream >> values.emplace_back() && stream.eof())
            << name << " is '" << text << "', but must be integers joined by x";
    }
    return values;
}

// A dense tensor around some of its axes, innermost first.
struct Folded {
    int inner, axis, outer;
};

class Geometry {
public:
    Geometry(const std::string &shape, bool channels_last) : shape_(integers("shape", shape)) {
        // Kernels compute byte offsets in int32, for elements of up to 8 bytes.
        constexpr int kMostElements = (1 << 28) - 1;
        for (const int extent : shape_) {
            _halide_user_assert(extent >= 1 && extent <= kMostElements / count_)
                << "shape is " << shape << ", but must hold from 1 to 2^28 - 1 elements";
            count_ *= extent;
        }
        outermost_first_.resize(shape_.size());
        std::iota(outermost_first_.begin(), outermost_first_.end(), 0);
        if (channels_last) {
            _halide_user_assert(rank() >= 2) << "layout is channels_last, but there is no axis 1";
            std::rotate(outermost_first_.begin() + 1, outermost_first_.begin() + 2,
                        outermost_first_.end());
        }
    }

    [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
    [[nodiscard]] int count() const { return count_; }
    [[nodiscard]] int extent(int axis) const { return shape_.at(axis); }

    [[nodiscard]] std::vector<int> innermost_first() const {
        return {outermost_first_.rbegin(), outermost_first_.rend()};
    }

    // In elements.
    [[nodiscard]] int stride(int axis) const {
        int step = 1;
        for (auto inner = outermost_first_.rbegin(); *inner != axis; ++inner) {
            step *= shape_[*inner];
        }
        return step;
    }

    // Ascending, and none negative.
    [[nodiscard]] std::vector<int> checked_axes(const std::vector<int> &axes) const {
        std::set<int> chosen;
        for (const int axis : axes) {
            _halide_user_assert(axis >= -rank() && axis < rank() &&
                                chosen.insert((axis + rank()) % rank()).second)
                << "axis lists " << axis << ", but the axes must be distinct and from " << -rank()
                << " to " << rank() - 1;
        }
        return {chosen.begin(), chosen.end()};
    }

    // The axes become one, so they must be neighbours in memory.
    [[nodiscard]] Folded around(const std::vector<int> &axes) const {
        std::vector<bool> chosen(rank());
        for (const int axis : checked_axes(axes)) {
            chosen[axis] = true;
        }
        Folded folded{1, 1, 1};
        for (const int axis : outermost_first_) {
            _halide_user_assert(!chosen[axis] || folded.inner == 1 || shape_[axis] == 1)
                << "axis lists axes that are not neighbours in memory, but they must be";
            (chosen[axis]      ? folded.axis
             : folded.axis > 1 ? folded.inner
                               : folded.outer) *= shape_[axis];
        }
        // Around unit axes everything counts as inner, where it vectorises best.
        return folded.axis > 1 ? folded : Folded{count_, 1, 1};
    }

private:
    std::vector<int> shape_;
    std::vector<int> outermost_first_;
    int count_ = 1;
};

}  // namespace sylvite::algorithms::fixed
