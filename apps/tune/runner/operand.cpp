#include "operand.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>

#include "core/dtype.h"

namespace sylvite::tune {
namespace {

constexpr int64_t kMargin = 512;  // A multiple of any device's binding alignment.
constexpr int64_t kChunkBytes = int64_t{4} << 20;
constexpr int64_t kMostElements = int64_t{1} << 30;

int64_t element_count(const Tensor &view) {
    const std::vector<int64_t> shape(view.shape, view.shape + view.rank);
    int64_t count = 1;
    for (const int64_t extent : shape) {
        if (extent < 1 || extent > kMostElements / count) {
            throw std::invalid_argument("shape must hold from 1 to 2^30 elements");
        }
        count *= extent;
    }
    return count;
}

// Twice the loosest bound on a result, which for f32 is pow's fast 256 ULP.
bool is_within_rounding(const char *found, const char *expected, sylvite_dtype dtype) {
    if (!internal::is_float(dtype)) {
        return false;
    }
    constexpr std::array kTolerance = {0x1p-9, 0x1p-6, 0x1p-14, 0x1p-40};
    constexpr double kLeastNormalHalf = 0x1p-14;
    const double wanted = internal::load_float(expected, dtype);
    const double scale = std::max({std::abs(wanted), dtype == SYLVITE_F16 ? kLeastNormalHalf : 0});
    return std::abs(internal::load_float(found, dtype) - wanted) <=
           kTolerance[internal::float_index(dtype)] * scale;
}

}  // namespace

Operand::Operand(Rig &rig, const Tensor &layout)
    : bytes_(element_count(layout) * static_cast<int64_t>(sylvite_dtype_size(layout.dtype))),
      memory_(rig.allocate(bytes_ + (2 * kMargin))), view_(layout) {
    memory_->place(view_, kMargin);
}

// A long input repeats a block whose length no vector divides, since drawing every element would
// take longer than the trial.
void Operand::fill_randomly(uint64_t seed, double low, double high) {
    constexpr int64_t kBlock = 8191;
    const auto size = static_cast<int64_t>(sylvite_dtype_size(view_.dtype));
    std::vector<char> block(std::min(bytes_, kBlock * size));
    std::mt19937_64 random(seed);
    for (size_t at = 0; at < block.size(); at += size) {
        const uint64_t bits = low == high ? static_cast<int64_t>(low) : random();
        if (internal::is_float(view_.dtype)) {
            const double fraction = static_cast<double>(bits >> 11) * 0x1p-53;
            internal::store_float(low + ((high - low) * fraction), &block[at], view_.dtype);
        } else {
            std::memcpy(&block[at], &bits, size);
        }
    }
    repeat(block, kMargin, kMargin + bytes_);
}

void Operand::blank() { repeat(std::vector<char>(kMargin, '\xA5'), 0, bytes_ + (2 * kMargin)); }

void Operand::repeat(const std::vector<char> &pattern, int64_t begin, int64_t end) {
    std::vector<char> chunk;
    while (static_cast<int64_t>(chunk.size()) < std::min(kChunkBytes, end - begin)) {
        chunk.insert(chunk.end(), pattern.begin(), pattern.end());
    }
    for (const auto step = static_cast<int64_t>(chunk.size()); begin < end; begin += step) {
        memory_->write(begin, chunk.data(), std::min(step, end - begin));
    }
}

std::vector<char> Operand::contents() const {
    std::vector<char> bytes(bytes_ + (2 * kMargin));
    memory_->read(0, bytes.data(), bytes_ + (2 * kMargin));
    return bytes;
}

Agreement Operand::compare(const std::vector<char> &expected) const {
    const auto size = static_cast<int64_t>(sylvite_dtype_size(view_.dtype));
    const int64_t end = bytes_ + (2 * kMargin);
    Agreement agreement = Agreement::kSameBits;
    std::vector<char> chunk(std::min(kChunkBytes, end));
    for (int64_t begin = 0; begin < end; begin += kChunkBytes) {
        const int64_t length = std::min(kChunkBytes, end - begin);
        memory_->read(begin, chunk.data(), length);
        if (std::memcmp(chunk.data(), &expected[begin], length) == 0) {
            continue;
        }
        agreement = Agreement::kWithinRounding;
        for (int64_t at = begin; at < begin + length; at += size) {
            const char *found = &chunk[at - begin];
            const bool is_margin = at < kMargin || at >= kMargin + bytes_;
            if (std::memcmp(found, &expected[at], size) != 0 &&
                (is_margin || !is_within_rounding(found, &expected[at], view_.dtype))) {
                return Agreement::kWrong;
            }
        }
    }
    return agreement;
}

}  // namespace sylvite::tune
