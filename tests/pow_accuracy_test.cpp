// pow and its relatives against MPFR. sylvite-accuracy runs the same checks at length.
#include <algorithm>
#include <cmath>

#include "accuracy/regions.h"
#include "accuracy/survey.h"
#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

using accuracy::Findings;
using accuracy::FloatType;
using accuracy::Function;
using accuracy::Operands;
using accuracy::Subject;
using accuracy::Truth;

const std::vector<Function> kFunctions = {Function::kPow, Function::kPowr, Function::kPown,
                                          Function::kRootn};

size_t region_named(const char *name) {
    const std::vector<std::string> &names = accuracy::region_names();
    return std::find(names.begin(), names.end(), name) - names.begin();
}

class PowAccuracy : public OnEachVariant {
protected:
    // Also requires the bits of the plainest variant.
    void expect_within_bounds(const Subject &subject, const std::vector<Operands> &pairs) {
        std::vector<Findings> findings = accuracy::start_findings(subject);
        survey(subject, pairs, context, plainest, findings);
        for (const Findings &entry : findings) {
            EXPECT_TRUE(entry.passed()) << "function " << static_cast<int>(subject.function) << ": "
                                        << describe(subject, entry);
        }
    }

    void expect_regions_within_bounds(Function function, size_t count) {
        for (const sylvite_dtype dtype : float_types()) {
            const Subject subject = {FloatType(dtype), function};
            for (size_t region = 0; region < accuracy::region_names().size(); ++region) {
                SCOPED_TRACE(accuracy::region_names()[region]);
                expect_within_bounds(subject,
                                     sample_region(subject.type, function, region, region, count));
            }
        }
    }
};

TEST_P(PowAccuracy, HardRegions) { expect_regions_within_bounds(Function::kPow, 8000); }

TEST_P(PowAccuracy, HardRegionsOfTheRelatives) {
    for (const Function function : {Function::kPowr, Function::kPown, Function::kRootn}) {
        expect_regions_within_bounds(function, 500);
    }
}

TEST_P(PowAccuracy, SpecialPairsInEveryLane) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const Function function : kFunctions) {
            const Subject subject = {FloatType(dtype), function};
            std::vector<Operands> pairs = special_pairs(subject.type, function);
            expect_within_bounds(subject, pairs);

            // Repeating a list of odd length takes each pair through each of 64 lanes.
            pairs.resize(pairs.size() | 1, pairs.front());
            std::vector<Operands> repeated;
            for (int lane = 0; lane < 64; ++lane) {
                repeated.insert(repeated.end(), pairs.begin(), pairs.end());
            }
            for (const Findings &entry : accuracy::start_findings(subject)) {
                const auto results = compute(subject, entry.accuracy, repeated, context);
                EXPECT_TRUE(
                    std::equal(results.begin() + pairs.size(), results.end(), results.begin()))
                    << describe(subject, entry);
            }
        }
    }
}

TEST_P(PowAccuracy, ScalarExponents) {
    for (const sylvite_dtype dtype : float_types()) {
        const Subject subject = {FloatType(dtype), Function::kPow, true};
        std::vector<Operands> pairs = sample_region(subject.type, Function::kPow, 0, 1, 2000);
        std::vector<uint64_t> exponents;
        for (const double y : {2.2, -0.75, 0.501, 1 / 2.2, 0.25, 4.0, -4.0, -3.99, -7.0, 1e10}) {
            exponents.push_back(subject.type.encode(y));
        }
        for (const Operands &special : special_pairs(subject.type, Function::kPow)) {
            if (special.y == 0) {
                pairs.push_back(special);
                exponents.push_back(special.x);
            }
        }
        for (const uint64_t y : exponents) {
            for (Operands &pair : pairs) {
                pair.y = y;
            }
            expect_within_bounds(subject, pairs);
        }
    }
}

TEST_P(PowAccuracy, ScalarDegrees) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const Function function : {Function::kPown, Function::kRootn}) {
            const Subject subject = {FloatType(dtype), function, true};
            std::vector<Operands> pairs = sample_region(subject.type, function, 0, 2, 300);
            for (const Operands &special : special_pairs(subject.type, function)) {
                if (special.y == 0) {
                    pairs.push_back(special);
                }
            }
            // 2049 and 16777217 are odd, and too long for some of the types.
            for (const int32_t n : {-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 2049, 16777217}) {
                for (Operands &pair : pairs) {
                    pair.y = static_cast<uint32_t>(n);
                }
                expect_within_bounds(subject, pairs);
            }
        }
    }
}

// These 4,000 or so bases cover the 122 mantissas whose roots lie nearest a midpoint.
TEST_P(PowAccuracy, HardestSquareRoots) {
    const Subject subject = {FloatType(SYLVITE_F64), Function::kPow, true};
    std::vector<Operands> pairs;
    for (const Operands &pair :
         sample_region(subject.type, Function::kPow, region_named("congruences"), 1, 12000)) {
        if (subject.type.decode(pair.y) == 0.5) {
            pairs.push_back(pair);
        }
    }
    const std::vector<uint64_t> roots = compute(subject, SYLVITE_ACCURACY_DEFAULT, pairs, context);
    for (size_t i = 0; i < pairs.size(); ++i) {
        const double x = subject.type.decode(pairs[i].x);
        ASSERT_EQ(subject.type.decode(roots[i]), std::sqrt(x)) << std::hexfloat << x;
    }
}

// Two binades hold every case of rounding; the others differ from them by a power of four.
TEST_P(PowAccuracy, SquareRootsOfEverySignificand) {
    std::vector<float> x(1 << 16);
    std::vector<float> roots(x.size());
    const auto count = static_cast<int64_t>(x.size());
    for (float next = 1; next < 4;) {
        const float step = next < 2 ? 0x1p-23F : 0x1p-22F;
        std::generate(x.begin(), x.end(), [&] { return std::exchange(next, next + step); });
        sylvite::pow(view(x.data(), {count}), 0.5, view(roots.data(), {count}), {}, context);
        std::transform(x.begin(), x.end(), x.begin(), [](float base) { return std::sqrt(base); });
        ASSERT_TRUE(roots == x) << "below " << next;
    }
}

// A lone unusual element is picked out, and many send their block to the general kernel. Neither
// may change the bits of any element.
TEST_P(PowAccuracy, NeighboursDoNotMatter) {
    Random random(5);
    for (const sylvite_dtype dtype : float_types()) {
        const FloatType type(dtype);
        const std::vector<Operands> unusual = special_pairs(type, Function::kPow);
        // A tensor of exponents, a short sequence and a small exponent.
        for (const double scalar : {0.0, 3.0, 1.5}) {
            const Subject subject = {type, Function::kPow, scalar != 0};
            std::vector<Operands> usual = sample_region(type, Function::kPow, 1, 3, 20001);
            usual.front().y = type.encode(scalar);
            for (const Findings &entry : accuracy::start_findings(subject)) {
                const auto alone = compute(subject, entry.accuracy, usual, context);
                for (const unsigned one_in : {2, 40, 200, 5000}) {
                    std::vector<Operands> mixed = usual;
                    std::vector<Operands> picked = {usual.front()};
                    std::vector<size_t> places;
                    for (size_t i = 1; i < mixed.size(); ++i) {
                        if (random() % one_in == 0 || i + 1 == mixed.size()) {
                            mixed[i] = picked.emplace_back(random_choice(random, unusual));
                            places.push_back(i);
                        }
                    }
                    auto expected = alone;
                    const auto apart = compute(subject, entry.accuracy, picked, context);
                    for (size_t i = 0; i < places.size(); ++i) {
                        expected[places[i]] = apart[i + 1];
                    }
                    const auto results = compute(subject, entry.accuracy, mixed, context);
                    const size_t i =
                        std::mismatch(results.begin(), results.end(), expected.begin()).first -
                        results.begin();
                    ASSERT_EQ(i, results.size())
                        << sylvite_dtype_name(dtype) << std::hex << " " << mixed[i].x << " "
                        << mixed[i].y << " gave " << results[i] << ", not " << expected[i];
                }
            }
        }
    }
}

// Each special pair, alone among positive bases and alone among negative ones, meets the two
// quick tiers; in a run of special pairs it meets only the last.
TEST_P(PowAccuracy, EveryTierAgreesOnSpecialPairs) {
    for (const sylvite_dtype dtype : float_types()) {
        const Subject subject = {FloatType(dtype), Function::kPow};
        const std::vector<Operands> unusual = special_pairs(subject.type, Function::kPow);
        for (const Findings &entry : accuracy::start_findings(subject)) {
            const auto expected = compute(subject, entry.accuracy, unusual, context);
            for (const double base : {1.5, -1.5}) {
                std::vector<Operands> run(192, {subject.type.encode(base), subject.type.encode(3)});
                for (size_t i = 0; i < unusual.size(); ++i) {
                    run.back() = unusual[i];
                    const uint64_t result = compute(subject, entry.accuracy, run, context).back();
                    ASSERT_EQ(result, expected[i]) << sylvite_dtype_name(dtype) << std::hex << " "
                                                   << unusual[i].x << " " << unusual[i].y;
                }
            }
        }
    }
}

// Every odd square of 25 bits is a tie in f32, so the last stage takes whole runs of them.
TEST_P(PowAccuracy, RunsOfTies) {
    const Subject subject = {FloatType(SYLVITE_F32), Function::kPow};
    std::vector<Operands> pairs;
    for (int x = 4097; x < 5793; x += 2) {
        pairs.push_back({subject.type.encode(x), subject.type.encode(2)});
        ASSERT_EQ(std::fabs(exact_truth(subject.type, Function::kPow, pairs.back()).excess), 0.5);
    }
    expect_within_bounds(subject, pairs);
}

// Odd cubes of 54 bits are ties, and so are smaller ones among the subnormals.
TEST_P(PowAccuracy, RunsOfTiesInF64) {
    const Subject subject = {FloatType(SYLVITE_F64), Function::kPow};
    std::vector<Operands> pairs;
    for (int odd = 208065; odd < 208500; odd += 2) {
        const double a = odd;
        pairs.push_back({subject.type.encode(a), subject.type.encode(3)});
        pairs.push_back({subject.type.encode(-a), subject.type.encode(3)});
        pairs.push_back({subject.type.encode(a * a), subject.type.encode(1.5)});
        pairs.push_back({subject.type.encode((a - 208064) * 0x1p-215), subject.type.encode(5)});
    }
    for (const double y : {-1.0, 2.0, -1024.0, 64.0}) {
        pairs.push_back({subject.type.encode(std::exp2(y)), subject.type.encode(-1075 / y)});
    }
    for (const Operands &pair : pairs) {
        ASSERT_EQ(std::fabs(exact_truth(subject.type, Function::kPow, pair).excess), 0.5);
    }
    expect_within_bounds(subject, pairs);
}

SYLVITE_TEST_ON_EACH_VARIANT(PowAccuracy);

// Without such pairs, the samples would hardly test the last stage of correct rounding.
TEST(PowRegions, HoldHardCases) {
    const FloatType type(SYLVITE_F64);
    for (const char *name : {"near-midpoints", "series-ties", "congruences"}) {
        const size_t region = region_named(name);
        int hard = 0;
        for (const Operands &pair : sample_region(type, Function::kPow, region, 1, 500)) {
            const double distance = 0.5 - std::fabs(exact_truth(type, Function::kPow, pair).excess);
            hard += distance > 0 && distance < 0x1p-30 ? 1 : 0;
        }
        EXPECT_GT(hard, 100) << name;
    }
}

TEST(PowOracle, QuickTruthAgreesWithMpfr) {
    for (const sylvite_dtype dtype : float_types()) {
        const FloatType type(dtype);
        std::vector<Operands> pairs = special_pairs(type, Function::kPow);
        for (size_t region = 0; region < accuracy::region_names().size(); ++region) {
            const auto sample = sample_region(type, Function::kPow, region, 7, 500);
            pairs.insert(pairs.end(), sample.begin(), sample.end());
        }
        for (const Operands &pair : pairs) {
            const Truth exact = exact_truth(type, Function::kPow, pair);
            const Truth quick = quick_truth(type, Function::kPow, pair);
            ASSERT_TRUE(quick.nearest == exact.nearest ||
                        (type.is_nan(quick.nearest) && type.is_nan(exact.nearest)))
                << std::hex << pair.x << " " << pair.y;
            ASSERT_NEAR(error_of(type, quick, quick.nearest), error_of(type, exact, exact.nearest),
                        0.002);
        }
    }
}

TEST(PowOracle, MeasuresInUlpOfTheExactResult) {
    const FloatType type(SYLVITE_F32);
    const auto error = [&](double x, double y, double result) {
        const Truth truth = exact_truth(type, Function::kPow, {type.encode(x), type.encode(y)});
        return error_of(type, truth, type.encode(result));
    };
    EXPECT_EQ(error(3, 2, 9), 0);
    EXPECT_EQ(error(3, 2, 9 + 0x1p-20), 1);
    EXPECT_EQ(error(4097, 2, 16785410), 0.5);
    EXPECT_EQ(error(2, 2, 4 - 0x1p-22), 0.5);
    EXPECT_EQ(error(2, -151, 0x1p-149), 0.75);
    EXPECT_EQ(error(3, 2, -9), INFINITY);
    EXPECT_EQ(error(-0.0, 3, 0.0), INFINITY);
    EXPECT_EQ(error(2, 128, 0x1.fffffep127), INFINITY);
    EXPECT_EQ(error(-2, 0.5, 1), INFINITY);
}

}  // namespace
}  // namespace sylvite::testing
