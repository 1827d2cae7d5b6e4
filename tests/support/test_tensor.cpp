#include "support/test_tensor.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

#include "platform/platform.h"
#include "support/system.h"

namespace sylvite::testing {
namespace {

template <class To, class From> To bit_copy(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

uint64_t infinity_bits(sylvite_dtype dtype) { return dtype == SYLVITE_F16 ? 0x7C00 : 0x7F80; }

// A non-negative 16-bit float; infinity's bits read as the power of two after the largest finite.
double half_magnitude(uint64_t bits, sylvite_dtype dtype) {
    const int fraction_bits = dtype == SYLVITE_F16 ? 10 : 7;
    const int bias = dtype == SYLVITE_F16 ? 15 : 127;
    const auto exponent = static_cast<int>(bits >> fraction_bits);
    const double fraction =
        static_cast<double>(bits % (1U << fraction_bits)) / (1 << fraction_bits);
    return exponent == 0 ? std::ldexp(fraction, 1 - bias)
                         : std::ldexp(1 + fraction, exponent - bias);
}

const std::vector<double> &half_magnitudes(sylvite_dtype dtype) {
    const auto tabulate = [](sylvite_dtype of) {
        std::vector<double> table(infinity_bits(of) + 1);
        for (size_t bits = 0; bits < table.size(); ++bits) {
            table[bits] = half_magnitude(bits, of);
        }
        return table;
    };
    static const std::vector<double> f16 = tabulate(SYLVITE_F16);
    static const std::vector<double> bf16 = tabulate(SYLVITE_BF16);
    return dtype == SYLVITE_F16 ? f16 : bf16;
}

// By search among all values, which shares no method with the library's conversions.
uint64_t nearest_half(double magnitude, sylvite_dtype dtype) {
    const std::vector<double> &table = half_magnitudes(dtype);
    const uint64_t above =
        std::lower_bound(table.begin(), table.end() - 1, magnitude) - table.begin();
    if (above == 0) {
        return 0;
    }
    const double midpoint = (table[above - 1] + table[above]) / 2;
    return magnitude < midpoint || (magnitude == midpoint && above % 2 == 1) ? above - 1 : above;
}

template <class T> void permute(Random &random, std::vector<T> &items) {
    for (size_t i = items.size(); i > 1; --i) {
        std::swap(items[i - 1], items[random() % i]);
    }
}

}  // namespace

int64_t random_int(Random &random, int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(random() % static_cast<uint64_t>(highest - lowest + 1));
}

double random_real(Random &random, double lowest, double highest) {
    return lowest + ((highest - lowest) * (static_cast<double>(random() >> 11) * 0x1p-53));
}

Dims random_shape(Random &random, int rank, int64_t most_elements) {
    Dims shape;
    for (int axis = 0; axis < rank; ++axis) {
        const auto longest = random_choice<int64_t>(random, {2, 5, 9, 40, 150, 1200});
        shape.push_back(random_int(random, 1, std::min(longest, most_elements)));
        most_elements /= shape.back();
    }
    permute(random, shape);
    return shape;
}

Dims dense_strides(const Dims &shape, const std::vector<int> &order) {
    Dims strides(shape.size());
    int64_t next = 1;
    for (size_t i = shape.size(); i-- > 0;) {
        const size_t axis = order.empty() ? i : order[i];
        strides[axis] = next;
        next *= shape[axis];
    }
    return strides;
}

Dims random_strides(Random &random, const Dims &shape, bool may_broadcast) {
    std::vector<int> inner_first(shape.size());
    std::iota(inner_first.rbegin(), inner_first.rend(), 0);
    if (random() % 2 == 0) {
        permute(random, inner_first);
    }
    const bool dense = random() % 3 == 0;
    const auto sometimes = [&](unsigned one_in) { return !dense && random() % one_in == 0; };
    Dims strides(shape.size());
    int64_t next = sometimes(5) ? 2 : 1;
    for (const int axis : inner_first) {
        if (may_broadcast && sometimes(10)) {
            continue;
        }
        strides[axis] = sometimes(6) ? -next : next;
        next *= shape[axis];
        next += sometimes(3) ? random_int(random, 1, 3) : 0;
    }
    return strides;
}

int64_t element_count(const Dims &shape) {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

double decode(uint64_t bits, sylvite_dtype dtype) {
    if (dtype == SYLVITE_F64) {
        return bit_copy<double>(bits);
    }
    if (dtype == SYLVITE_F32) {
        return bit_copy<float>(static_cast<uint32_t>(bits));
    }
    const uint64_t level = bits & 0x7FFF;
    double magnitude = std::numeric_limits<double>::quiet_NaN();
    if (level < infinity_bits(dtype)) {
        magnitude = half_magnitudes(dtype)[level];
    } else if (level == infinity_bits(dtype)) {
        magnitude = std::numeric_limits<double>::infinity();
    }
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint64_t encode(double value, sylvite_dtype dtype) {
    if (dtype == SYLVITE_F64) {
        return bit_copy<uint64_t>(value);
    }
    if (dtype == SYLVITE_F32) {
        return bit_copy<uint32_t>(static_cast<float>(value));
    }
    const uint64_t level = std::isnan(value) ? 0x7FFF : nearest_half(std::fabs(value), dtype);
    return level | (std::signbit(value) ? 0x8000 : 0);
}

void TestTensor::Unmap::operator()(char *mapping) const { release_pages(mapping, size); }

TestTensor::TestTensor(sylvite_dtype dtype, const Dims &shape, const Dims &strides, Guard guard)
    : mapping_(nullptr, Unmap{0}),
      view_(sylvite_view(nullptr, dtype, static_cast<int32_t>(shape.size()), shape.data(),
                         strides.empty() ? nullptr : strides.data())),
      offsets_{0} {
    const auto size = static_cast<int64_t>(sylvite_dtype_size(dtype));
    for (int axis = 0; axis < view_.rank; ++axis) {
        std::vector<int64_t> finer;
        finer.reserve(offsets_.size() * shape[axis]);
        for (const int64_t offset : offsets_) {
            for (int64_t i = 0; i < shape[axis]; ++i) {
                finer.push_back(offset + (i * view_.strides[axis] * size));
            }
        }
        offsets_ = std::move(finer);
    }
    const auto [lowest, highest] = std::minmax_element(offsets_.begin(), offsets_.end());
    const size_t span = offsets_.empty() ? 0 : *highest - *lowest + size;
    const size_t page = internal::platform::page_bytes();
    // QEMU's x86 faults on the lanes that a masked load leaves out, so its tests ask for slack.
    const size_t slack = std::getenv("SYLVITE_TEST_SLACK") != nullptr ? page : 0;
    const size_t usable = ((span + page - 1) / page * page) + slack;
    const size_t total = usable + (2 * page);
    mapping_ = {reserve_pages(total), Unmap{total}};
    char *first = mapping_.get() + page;
    open_pages(first, usable);
    std::memset(first, 0xFF, usable);
    view_.data =
        first + (guard == Guard::kAfter ? usable - slack - span : 0) - (span == 0 ? 0 : *lowest);
}

TestTensor TestTensor::of(sylvite_dtype dtype, const Dims &shape,
                          const std::vector<double> &values) {
    TestTensor tensor(dtype, shape);
    for (int64_t i = 0; i < tensor.count(); ++i) {
        tensor.set_value(i, values.at(i));
    }
    return tensor;
}

TestTensor TestTensor::with_random_layout(Random &random, sylvite_dtype dtype, const Dims &shape,
                                          bool may_broadcast) {
    const Dims strides = random_strides(random, shape, may_broadcast);
    return {dtype, shape, strides, random() % 2 == 0 ? Guard::kAfter : Guard::kBefore};
}

std::string TestTensor::describe() const {
    return std::string(sylvite_dtype_name(dtype())) + " shape " +
           ::testing::PrintToString(shape()) + " strides " + ::testing::PrintToString(strides());
}

uint64_t TestTensor::bits(int64_t position) const {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<char *>(view_.data) + offsets_[position],
                sylvite_dtype_size(dtype()));
    return bits;
}

void TestTensor::set_bits(int64_t position, uint64_t bits) {
    std::memcpy(static_cast<char *>(view_.data) + offsets_[position], &bits,
                sylvite_dtype_size(dtype()));
}

std::vector<uint64_t> TestTensor::all_bits() const {
    std::vector<uint64_t> all(count());
    for (int64_t i = 0; i < count(); ++i) {
        all[i] = bits(i);
    }
    return all;
}

std::vector<double> TestTensor::values() const {
    std::vector<double> all(count());
    for (int64_t i = 0; i < count(); ++i) {
        all[i] = value(i);
    }
    return all;
}

void TestTensor::fill_random_bits(Random &random) {
    for (int64_t i = 0; i < count(); ++i) {
        set_bits(i, random());
    }
}

void TestTensor::fill_uniform(Random &random, double lowest, double highest) {
    for (int64_t i = 0; i < count(); ++i) {
        set_value(i, random_real(random, lowest, highest));
    }
}

bool TestTensor::gaps_untouched() const {
    const char *first = mapping_.get() + internal::platform::page_bytes();
    std::string bytes(first, mapping_.get_deleter().size - (2 * internal::platform::page_bytes()));
    const int64_t origin = static_cast<char *>(view_.data) - first;
    for (const int64_t offset : offsets_) {
        std::memset(&bytes[origin + offset], 0xFF, sylvite_dtype_size(dtype()));
    }
    return bytes.find_first_not_of('\xFF') == std::string::npos;
}

}  // namespace sylvite::testing
