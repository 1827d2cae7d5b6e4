#include "vulkan/box.h"

#include <cstdlib>

namespace sylvite::internal::vulkan {
namespace {

bool continues(const Dimension &inner, const Dimension &outer) {
    for (size_t track = 0; track < inner.step.size(); ++track) {
        if (inner.step[track] * inner.extent != outer.step[track]) {
            return false;
        }
    }
    return !inner.holds_items && !outer.holds_items;
}

}  // namespace

int64_t Box::count() const {
    int64_t product = 1;
    for (const Dimension &dimension : dimensions) {
        product *= dimension.extent;
    }
    return product;
}

Interval Box::values(int track) const {
    Interval interval = {origin[track], origin[track]};
    for (const Dimension &dimension : dimensions) {
        const int64_t reach = dimension.step[track] * (dimension.extent - 1);
        (reach < 0 ? interval.first : interval.last) += reach;
    }
    return interval;
}

void Box::fold() {
    sort_by(0);
    merge();
}

void Box::sort_by(int track) {
    dimensions.sort([=](const Dimension &a, const Dimension &b) {
        return std::abs(a.step[track]) < std::abs(b.step[track]);
    });
}

void Box::merge() {
    int kept = 0;
    for (const Dimension &dimension : dimensions) {
        if (dimension.extent == 1 && !dimension.holds_items) {
            continue;
        }
        if (kept > 0 && continues(dimensions[kept - 1], dimension)) {
            dimensions[kept - 1].extent *= dimension.extent;
        } else {
            dimensions[kept++] = dimension;
        }
    }
    dimensions.truncate(kept);
}

bool Box::is_aligned(int operand, int64_t unit, int first) const {
    for (int d = first; d < dimensions.size(); ++d) {
        if (dimensions[d].step[operand] % unit != 0) {
            return false;
        }
    }
    return origin[operand] % unit == 0;
}

void Box::coarsen(int64_t factor) {
    dimensions[0].extent /= factor;
    for (int64_t &step : dimensions[0].step) {
        step *= factor;
    }
    merge();
}

Box Box::slice(int dimension, int64_t begin, int64_t end) const {
    Box part = *this;
    part.dimensions[dimension].extent = end - begin;
    for (size_t track = 0; track < origin.size(); ++track) {
        part.origin[track] += dimensions[dimension].step[track] * begin;
    }
    return part;
}

int ceil_log2(int64_t value) { return value <= 1 ? 0 : 64 - __builtin_clzll(value - 1); }

// Granlund and Montgomery: with l = ceil(log2 d), rounding 2^(31 + l) / d up is off by less than
// 2^l / d, which no dividend below 2^31 can magnify into a wrong quotient.
device::Divisor make_divisor(uint32_t value) {
    const auto shift = static_cast<uint32_t>(ceil_log2(value));
    const uint64_t multiplier = ((uint64_t{1} << (31 + shift)) + value - 1) / value;
    return {value, static_cast<uint32_t>(multiplier), shift};
}

}  // namespace sylvite::internal::vulkan
