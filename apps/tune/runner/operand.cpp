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

int64_t element_count(const std::vector<int64_t> &shape) {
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
bool is_within_rounding(const char *found, const char *expected, sylvite_dtype dtype,
                        double least_scale) {
    if (!internal::is_float(dtype)) {
        return false;
    }
    constexpr std::array kTolerance = {0x1p-9, 0x1p-6, 0x1p-14, 0x1p-40};
    constexpr double kLeastNormalHalf = 0x1p-14;
    const double wanted = internal::load_float(expected, dtype);
    const double scale =
        std::max({std::abs(wanted), least_scale, dtype == SYLVITE_F16 ? kLeastNormalHalf : 0});
    return std::abs(internal::load_float(found, dtype) - wanted) <=
           kTolerance[internal::float_index(dtype)] * scale;
}

}  // namespace

Operand::Operand(Rig &rig, sylvite_dtype dtype, const std::vector<int64_t> &shape,
                 bool channels_last)
    : bytes_(element_count(shape) * static_cast<int64_t>(sylvite_dtype_size(dtype))),
      memory_(rig.allocate(bytes_ + (2 * kMargin))),
      view_(
          sylvite_view(nullptr, dtype, static_cast<int32_t>(shape.size()), shape.data(), nullptr)) {
    memory_->place(view_, kMargin);
    if (channels_last) {
        view_.strides[1] = 1;
        std::for_each(&view_.strides[2], &view_.strides[view_.rank],
                      [&](int64_t &step) { step *= shape[1]; });
    }
}

// A long input repeats a block whose length no vector divides, since drawing every element would
// take longer than the trial.
void Operand::fill_randomly(uint64_t seed, double low, double high) {
    constexpr int64_t kBlock = 8191;
    const auto size = static_cast<int64_t>(sylvite_dtype_size(view_.dtype));
    std::vector<char> block(std::min(bytes_, kBlock * size));
    std::mt19937_64 random(seed);
    for (size_t at = 0; at < block.size(); at += size) {
        const uint64_t bits = random();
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

Agreement Operand::compare(const std::vector<char> &expected, double least_scale) const {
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
                (is_margin ||
                 !is_within_rounding(found, &expected[at], view_.dtype, least_scale))) {
                return Agreement::kWrong;
            }
        }
    }
    return agreement;
}

}  // namespace sylvite::tune
