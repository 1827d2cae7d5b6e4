// Calls of every recipe, chosen to reach each way in which a back end takes them. Every back end
// must give the same bits for all of them.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "support/test_tensor.h"

namespace sylvite::testing {

struct RecipeCase {
    // The inputs, and then the outputs.
    using Run = std::function<void(const std::vector<Tensor> &, sylvite_context *)>;

    std::string name;
    std::vector<TestTensor> tensors;
    size_t input_count;
    Run run;
    bool needs_f64 = false;

    [[nodiscard]] std::vector<Tensor> views() const;
    // Those of all outputs, with one pattern for every NaN. It then sets all their bits.
    std::vector<uint64_t> take_results();
};

enum class CaseGroup : uint8_t { kRows, kLongRows, kGradients, kWindows, kRange, kConversions };
inline constexpr std::array kCaseGroups = {CaseGroup::kRows,      CaseGroup::kLongRows,
                                           CaseGroup::kGradients, CaseGroup::kWindows,
                                           CaseGroup::kRange,     CaseGroup::kConversions};

void for_each_case(CaseGroup group, const std::function<void(RecipeCase &)> &visit);

}  // namespace sylvite::testing
