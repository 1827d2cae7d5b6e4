#include "support/on_each_variant.h"

#include "core/isa.h"

namespace sylvite::testing {

std::vector<sylvite_isa> all_variants() {
    return {internal::kVariants.begin(), internal::kVariants.end()};
}

Context make_context(sylvite_isa isa, int threads) {
    ContextOptions options;
    options.max_isa = isa;
    options.num_threads = threads;
    return Context(options);
}

::testing::AssertionResult ran_variant(sylvite_isa isa) {
    const std::string kernel = sylvite_last_kernel();
    if (kernel.substr(kernel.rfind('_') + 1) == sylvite_isa_name(isa)) {
        return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "the latest kernel was '" << kernel << "', not one for " << sylvite_isa_name(isa);
}

::testing::AssertionResult refused(sylvite_status status, const std::vector<std::string> &words,
                                   sylvite_status expected) {
    const std::string message = status == SYLVITE_OK ? "" : sylvite_last_error();
    if (status != expected) {
        return ::testing::AssertionFailure() << "status " << status << ": " << message;
    }
    for (const std::string &word : words) {
        if (message.find(word) == std::string::npos) {
            return ::testing::AssertionFailure() << "no '" << word << "' in: " << message;
        }
    }
    return ::testing::AssertionSuccess();
}

void OnEachVariant::SetUp() {
    if (get_isa(context) != GetParam()) {
        GTEST_SKIP() << sylvite_isa_name(GetParam()) << " does not run here";
    }
}

void OnEachVariant::TearDown() {
    if (!IsSkipped() && !HasFailure()) {
        EXPECT_TRUE(ran_variant(GetParam()));
    }
}

std::string variant_test_name(const ::testing::TestParamInfo<sylvite_isa> &info) {
    return sylvite_isa_name(info.param);
}

}  // namespace sylvite::testing
