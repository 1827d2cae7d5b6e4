// Offsets and counts beyond 32 bits. The tests that fill such tensors need 13 GB, and run on
// demand.
#include <cmath>

#include "support/on_each_variant.h"
#include "support/system.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

// Zeros that take memory only where they are written.
template <class T> class Pages {
public:
    explicit Pages(int64_t count) : Pages(count, count, count) {}
    // Only the first `used` of each `period` may be touched: Windows charges for all that may.
    Pages(int64_t count, int64_t period, int64_t used)
        : bytes_(count * sizeof(T)), first_(reserve_pages(bytes_)) {
        constexpr size_t kPage = 1 << 16;
        for (int64_t start = 0; start < count; start += period) {
            const size_t page = start * sizeof(T) / kPage * kPage;
            open_pages(first_ + page, ((start + used) * sizeof(T)) - page);
        }
    }
    ~Pages() { release_pages(first_, bytes_); }
    Pages(const Pages &) = delete;
    Pages &operator=(const Pages &) = delete;

    [[nodiscard]] T *data() const { return reinterpret_cast<T *>(first_); }
    T &operator[](int64_t index) const { return data()[index]; }

private:
    size_t bytes_;
    char *first_;
};

class Large : public OnEachVariant {
protected:
    void SetUp() override {
        OnEachVariant::SetUp();
        if (sizeof(void *) < 8) {
            GTEST_SKIP() << "addresses have 32 bits";
        }
    }
};
SYLVITE_TEST_ON_EACH_VARIANT(Large);

// Each operation gives the same values on rows more than 2^31 elements apart as on dense ones.
TEST_P(Large, Strides) {
    constexpr int64_t kRows = 4;
    constexpr int64_t kColumns = 300;
    constexpr int64_t kStride = (int64_t{1} << 31) + 7;
    Random random(1);
    TestTensor x(SYLVITE_F32, {kRows, kColumns});
    x.fill_uniform(random, 0.5, 2);
    const Pages<float> far(kRows * kStride, kStride, 2 * kColumns);
    for (int64_t i = 0; i < x.count(); ++i) {
        far[(i / kColumns * kStride) + (i % kColumns)] = static_cast<float>(x.value(i));
    }
    const auto expect_same = [&](const auto &operation) {
        const TestTensor dense(SYLVITE_F32, x.shape());
        operation(x, dense);
        float *out = &far[kColumns];
        operation(view(far.data(), {kRows, kColumns}, {kStride, 1}),
                  view(out, {kRows, kColumns}, {kStride, 1}));
        for (int64_t i = 0; i < x.count(); ++i) {
            ASSERT_NEAR(out[(i / kColumns * kStride) + (i % kColumns)], dense.value(i),
                        dense.value(i) * 1e-6);
        }
    };
    for (const int axis : {0, 1}) {
        ShuffleOptions two_groups;
        two_groups.axis = axis;
        two_groups.groups = 2;
        expect_same([&](const Tensor &a, const Tensor &b) { shuffle(a, b, two_groups, context); });
        expect_same([&](const Tensor &a, const Tensor &b) {
            normalize(a, b, NormalizeOptions({axis}), context);
        });
        expect_same(
            [&](const Tensor &a, const Tensor &b) { lrn(a, b, LrnOptions(3, {axis}), context); });
    }
    expect_same([&](const Tensor &a, const Tensor &b) {
        sqsum(a, b, SqsumOptions({3, 3}, {1, 1}, {1, 1}), context);
    });
    expect_same([&](const Tensor &a, const Tensor &b) { pow(a, a, b, PowOptions(), context); });
}

TEST_P(Large, DISABLED_ASumOfABillionElementsKeepsItsBound) {
    constexpr int64_t kCount = 1000000000;
    const Pages<float> x(kCount);
    Random random(1);
    uint64_t exact = 0;  // The elements are multiples of 2^-16, so their squares add up exactly.
    for (int64_t i = 0; i < kCount; ++i) {
        const uint64_t numerator = random() >> 48;
        x[i] = static_cast<float>(numerator) * 0x1p-16F;
        exact += numerator * numerator;
    }
    const double sum = static_cast<double>(exact) * 0x1p-32;
    const Tensor all = view(x.data(), {kCount});
    float on_one = 0;
    float on_three = 0;
    sqsum(all, view(&on_one, {1}), SqsumOptions({kCount}), context);
    sqsum(all, view(&on_three, {1}), SqsumOptions({kCount}), threaded);
    EXPECT_NEAR(on_one, sum, sum * 2e-6);
    EXPECT_EQ(on_one, on_three);
    const double last = x[kCount - 1] / std::sqrt(sum);
    normalize(all, all, NormalizeOptions({0}), threaded);
    EXPECT_NEAR(x[kCount - 1], last, last * 4e-6);
}

// A bf16 vector of more than 2^31 elements that repeats 1, 2, ..., 7.
class LongVector : public Large {
protected:
    static constexpr int64_t kCount = (int64_t{1} << 31) + 1000;

    static double element(int64_t i) {
        return i < 0 || i >= kCount ? 0 : 1 + static_cast<double>(i % 7);
    }

    Tensor filled() {
        for (int64_t i = 0; i < kCount; ++i) {
            x_[i] = sylvite_bf16_from_f32(static_cast<float>(element(i)));
        }
        return view(x_.data(), SYLVITE_BF16, {kCount});
    }

    // Checks a sample of `out`, and all of its last entries, against expected(i).
    template <class Expected>
    static void expect_entries(const Tensor &out, double tolerance, const Expected &expected) {
        const int64_t count = out.shape[0];
        for (int64_t i = 0; i < count; i += i < count - 5000 ? 997 : 1) {
            const double value = out.dtype == SYLVITE_F32
                                     ? static_cast<const float *>(out.data)[i]
                                     : sylvite_bf16_to_f32(static_cast<uint16_t *>(out.data)[i]);
            ASSERT_NEAR(value, expected(i), expected(i) * tolerance) << i;
        }
    }

private:
    Pages<uint16_t> x_{sizeof(void *) < 8 ? 1 : kCount};
};
SYLVITE_TEST_ON_EACH_VARIANT(LongVector);

TEST_P(LongVector, DISABLED_EachOperation) {
    constexpr double kBf16Rounding = 0x1p-8;
    const Tensor x = filled();
    const Pages<float> memory(kCount);
    const Tensor wide = view(memory.data(), {kCount});
    const Tensor out = view(memory.data(), SYLVITE_BF16, {kCount});
    const auto three_squares = [](int64_t i) {
        return std::pow(element(i - 1), 2) + std::pow(element(i), 2) + std::pow(element(i + 1), 2);
    };

    from_bf16(x, wide, threaded);
    expect_entries(wide, 0, element);
    std::fill_n(static_cast<uint16_t *>(x.data), kCount, 0);
    to_bf16(wide, x, ToBf16Options(), threaded);
    expect_entries(x, 0, element);

    ShuffleOptions two_groups;
    two_groups.axis = 0;
    two_groups.groups = 2;
    shuffle(x, out, two_groups, context);
    expect_entries(out, 0, [](int64_t i) { return element((i % 2 * kCount / 2) + (i / 2)); });

    sqsum(x, wide, SqsumOptions({3}, {1}, {1}), threaded);
    expect_entries(wide, 0, three_squares);

    LrnOptions response(3, {0});
    response.alpha = 3;
    lrn(x, out, response, threaded);
    expect_entries(out, kBf16Rounding,
                   [&](int64_t i) { return element(i) * std::pow(1 + three_squares(i), -0.75); });

    normalize(x, out, NormalizeOptions({0}), threaded);
    expect_entries(out, kBf16Rounding,
                   [](int64_t i) { return element(i) / std::sqrt(20.0 * kCount); });

    pow(x, 3.0, out, PowOptions(), threaded);
    expect_entries(out, kBf16Rounding, [](int64_t i) { return std::pow(element(i), 3); });
}

}  // namespace
}  // namespace sylvite::testing
