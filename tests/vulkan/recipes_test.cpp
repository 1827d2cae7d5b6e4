// Every recipe gives the bits of the CPU, which the other suites hold to references.
#include <cstdlib>
#include <deque>

#include "application.h"
#include "support/recipe_cases.h"

namespace sylvite::testing {
namespace {

// With SYLVITE_TEST_CASES=K/N, only case K of every N runs.
bool is_next_case_chosen() {
    static long next = 0;
    const char *share = std::getenv("SYLVITE_TEST_CASES");
    if (share == nullptr) {
        return true;
    }
    const std::string text = share;
    return next++ % std::stol(text.substr(text.find('/') + 1)) == std::stol(text);
}

class Recipes : public VulkanTest {
protected:
    static void expect_bits_of_cpu(CaseGroup group, std::initializer_list<Scale> scales) {
        for (const Scale scale : scales) {
            pretend(scale);
            expect_bits_of_cpu(group);
        }
    }

    static void expect_bits_of_cpu(CaseGroup group) {
        for_each_case(group, [](RecipeCase &call) {
            if ((call.needs_f64 && !can_run(SYLVITE_F64)) || !is_next_case_chosen()) {
                return;
            }
            call.run(call.views(), nullptr);
            const std::vector<uint64_t> expected = call.take_results();
            std::deque<OnDevice> copies;
            std::vector<Tensor> views;
            views.reserve(call.tensors.size());
            for (const TestTensor &tensor : call.tensors) {
                views.push_back(tensor.count() == 0
                                    ? *tensor.view()
                                    : *copies.emplace_back(context(), tensor).view());
            }
            call.run(views, context());
            for (const OnDevice &copy : copies) {
                copy.fetch();
            }
            const std::vector<uint64_t> found = call.take_results();
            const auto [ours, theirs] = std::mismatch(found.begin(), found.end(), expected.begin());
            EXPECT_TRUE(ours == found.end())
                << call.name << " by " << sylvite_last_kernel() << ": result "
                << ours - found.begin() << std::hex << " is " << *ours << ", but " << *theirs
                << " on the CPU";
        });
    }
};

// Each layout is a pipeline of its own, which a software driver is slow to compile. So a group runs
// only at the scales that change its way.
TEST_F(Recipes, Rows) {
    expect_bits_of_cpu(CaseGroup::kRows, {Scale::kAsItIs, Scale::kSeveralItems});
}
TEST_F(Recipes, LongRows) {
    expect_bits_of_cpu(CaseGroup::kLongRows, {Scale::kSeveralItems, Scale::kTinyLimits});
}
TEST_F(Recipes, Gradients) { expect_bits_of_cpu(CaseGroup::kGradients, {Scale::kAsItIs}); }
TEST_F(Recipes, Windows) {
    expect_bits_of_cpu(CaseGroup::kWindows, {Scale::kAsItIs, Scale::kSeveralItems});
}
TEST_F(Recipes, Range) { expect_bits_of_cpu(CaseGroup::kRange, {Scale::kAsItIs}); }
TEST_F(Recipes, Conversions) {
    expect_bits_of_cpu(CaseGroup::kConversions, {Scale::kSeveralItems});
}

TEST_F(Recipes, DISABLED_EveryGroupAtEveryScale) {
    for (const CaseGroup group : kCaseGroups) {
        expect_bits_of_cpu(group, {Scale::kAsItIs, Scale::kSeveralItems, Scale::kTinyLimits});
    }
}

}  // namespace
}  // namespace sylvite::testing
