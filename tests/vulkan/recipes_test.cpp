// Every recipe gives the bits of the CPU, which the other suites hold to references.
#include <deque>

#include "application.h"
#include "support/recipe_cases.h"

namespace sylvite::testing {
namespace {

class Recipes : public AtEachScale {
protected:
    static void expect_bits_of_cpu(CaseGroup group) {
        for_each_case(group, [](RecipeCase &call) {
            if (call.needs_f64 && !can_run(SYLVITE_F64)) {
                return;
            }
            call.run(call.views(), nullptr);
            const std::vector<uint64_t> expected = call.take_results();
            std::deque<OnDevice> copies;
            std::vector<Tensor> views;
            for (const TestTensor &tensor : call.tensors) {
                views.push_back(tensor.count() == 0 ? *tensor.view() : *copies.emplace_back(context(), tensor).view());
            }
            call.run(views, context());
            for (const OnDevice &copy : copies) {
                copy.fetch();
            }
            const std::vector<uint64_t> found = call.take_results();
            const auto [ours, theirs] = std::mismatch(found.begin(), found.end(), expected.begin());
            EXPECT_TRUE(ours == found.end())
                << call.name << " by " << sylvite_last_kernel() << ": result " << ours - found.begin()
                << std::hex << " is " << *ours << ", but " << *theirs << " on the CPU";
        });
    }
};

TEST_P(Recipes, Rows) { expect_bits_of_cpu(CaseGroup::kRows); }
TEST_P(Recipes, LongRows) { expect_bits_of_cpu(CaseGroup::kLongRows); }
TEST_P(Recipes, Gradients) { expect_bits_of_cpu(CaseGroup::kGradients); }
TEST_P(Recipes, Windows) { expect_bits_of_cpu(CaseGroup::kWindows); }
TEST_P(Recipes, Range) { expect_bits_of_cpu(CaseGroup::kRange); }
TEST_P(Recipes, Conversions) { expect_bits_of_cpu(CaseGroup::kConversions); }

SYLVITE_AT_EACH_SCALE(Recipes);

}  // namespace
}  // namespace sylvite::testing
