// pow on Vulkan against MPFR and the CPU's bits. `sylvite-accuracy --vulkan` does so at length.
#include <array>
#include <cmath>

#include "accuracy/regions.h"
#include "accuracy/survey.h"
#include "application.h"

namespace sylvite::testing {
namespace {

using accuracy::FloatType;
using accuracy::Function;
using accuracy::Operands;
using accuracy::Subject;

class Pow : public VulkanTest {
protected:
    static std::vector<Operands> operands(const Subject &subject, size_t in_each_region) {
        std::vector<Operands> pairs = special_pairs(subject.type, subject.function);
        for (size_t region = 0; region < accuracy::region_names().size(); ++region) {
            const auto sample =
                sample_region(subject.type, subject.function, region, region, in_each_region);
            pairs.insert(pairs.end(), sample.begin(), sample.end());
        }
        return pairs;
    }

    void expect_bounds_and_the_cpus_bits(Subject subject, const std::vector<Operands> &pairs) {
        subject.on_vulkan = true;
        std::vector<accuracy::Findings> findings = start_findings(subject);
        survey(subject, pairs, context(), cpu_, findings);
        for (const accuracy::Findings &entry : findings) {
            EXPECT_TRUE(entry.passed()) << "function " << static_cast<int>(subject.function) << ": "
                                        << describe(subject, entry);
        }
    }

    Context cpu_{ContextOptions()};
    Random random_{3};
};

TEST_F(Pow, HardRegionsAtEachAccuracy) {
    for (const sylvite_dtype type : runnable_types()) {
        const Subject subject = {FloatType(type), Function::kPow};
        expect_bounds_and_the_cpus_bits(subject, operands(subject, 1500));
    }
}

TEST_F(Pow, Relatives) {
    for (const sylvite_dtype type : runnable_types({SYLVITE_BF16, SYLVITE_F32, SYLVITE_F64})) {
        for (const Function function : {Function::kPowr, Function::kPown, Function::kRootn}) {
            const Subject subject = {FloatType(type), function};
            expect_bounds_and_the_cpus_bits(subject, operands(subject, 100));
        }
    }
}

// A number, and a tensor of rank 0 that only the device can read.
TEST_F(Pow, ScalarExponentsTakeTheCpusShortcuts) {
    for (const sylvite_dtype type : {SYLVITE_F16, SYLVITE_F32}) {
        TestTensor x(type, {3000});
        x.fill_random_bits(random_);
        for (int64_t i = 0; i < 2000; ++i) {
            x.set_value(i, i < 4 ? std::array{0.0, -0.0, HUGE_VAL, -HUGE_VAL}[i]
                                 : random_real(random_, -2, 30));
        }
        const auto expect_same = [&](auto *function, const TestTensor &y, bool on_device) {
            const TestTensor expected(type, x.shape());
            const TestTensor out(type, x.shape());
            const OnDevice there(context(), y);
            check(function(cpu_, x.view(), y.view(), expected.view(), nullptr));
            check(function(context(), x.view(), on_device ? there.view() : y.view(), out.view(),
                           nullptr));
            for (int64_t i = 0; i < x.count(); ++i) {
                ASSERT_TRUE(out.bits(i) == expected.bits(i) ||
                            (std::isnan(out.value(i)) && std::isnan(expected.value(i))))
                    << sylvite_last_kernel() << std::hex << " of " << x.bits(i) << ", " << y.bits(0)
                    << " gave " << out.bits(i) << ", not " << expected.bits(i);
            }
        };
        for (const double y :
             {0.0, 1.0, 2.0, 3.0, 4.0, -1.0, -2.0, -3.0, -4.0, 0.5, -0.5, 2.2, 7.0}) {
            expect_same(sylvite_pow, TestTensor::of(type, {}, {y}), true);
            if (y == 2 || y == 3 || y == 2.2) {
                expect_same(sylvite_pow, TestTensor::of(type, {}, {y}), false);
            }
        }
        TestTensor n(SYLVITE_I32, {});
        for (int32_t degree = -3; degree <= 5 && type == SYLVITE_F32; ++degree) {
            n.set_bits(0, static_cast<uint32_t>(degree));
            expect_same(sylvite_pown, n, true);
            expect_same(sylvite_rootn, n, degree != 3);
        }
    }
}

TEST_F(Pow, BroadcastsAndWorksInPlace) {
    for (const Scale scale : {Scale::kAsItIs, Scale::kSeveralItems, Scale::kTinyLimits}) {
        pretend(scale);
        for (const sylvite_accuracy accuracy : {SYLVITE_ACCURACY_DEFAULT, SYLVITE_ACCURACY_HIGH}) {
            TestTensor x = TestTensor::with_random_layout(random_, SYLVITE_F32, {5, 12, 37}, false);
            TestTensor y(SYLVITE_F32, {12, 1});
            x.fill_uniform(random_, 0.1, 9);
            y.fill_uniform(random_, -4, 4);
            // Odd squares of 25 bits are ties.
            y.set_value(0, 2);
            for (int64_t i = 0; i < 37; ++i) {
                x.set_value(i, static_cast<double>(4097 + i));
            }
            const TestTensor expected(SYLVITE_F32, x.shape());
            pow(x, y, expected, PowOptions(accuracy), cpu_);
            const OnDevice both(context(), x, 3);
            pow(both, OnDevice(context(), y), both, PowOptions(accuracy), context());
            both.fetch();
            ASSERT_EQ(x.all_bits(), expected.all_bits());
        }
    }
}

TEST_F(Pow, TakesANumberForEitherOperand) {
    for (const sylvite_dtype type : runnable_types({SYLVITE_F16, SYLVITE_F64})) {
        const TestTensor x = TestTensor::of(type, {4}, {0, 1, 3, -2});
        pow(x, 3.0, x, PowOptions(), context());
        EXPECT_EQ(x.values(), (std::vector<double>{0, 1, 27, -8}));
    }
    const TestTensor y = TestTensor::of(SYLVITE_F32, {3}, {-149, 0, 10});
    pow(2.0, y, y, PowOptions(), context());
    EXPECT_EQ(y.values(), (std::vector<double>{0x1p-149, 1, 1024}));
}

}  // namespace
}  // namespace sylvite::testing
