// The fixture that runs a test once for each CPU variant.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sylvite/sylvite.hpp"

namespace sylvite::testing {

// Every variant of this processor family, whether or not this processor runs it.
std::vector<sylvite_isa> all_variants();

Context make_context(sylvite_isa isa, int threads);

// Whether the thread's latest operation ran a kernel of `isa`.
::testing::AssertionResult ran_variant(sylvite_isa isa);

// Whether a call returned `expected` with a message that holds every one of `words`.
::testing::AssertionResult refused(sylvite_status status, const std::vector<std::string> &words,
                                   sylvite_status expected = SYLVITE_INVALID_ARGUMENT);

// Skips, visibly, a variant that the processor lacks. Fails a test whose latest kernel was not of
// its variant.
class OnEachVariant : public ::testing::TestWithParam<sylvite_isa> {
protected:
    void SetUp() override;
    void TearDown() override;

    // This variant on one thread, and on three.
    Context context = make_context(GetParam(), 1);
    Context threaded = make_context(GetParam(), 3);
    // The slowest variant on one thread, which all others must equal bit for bit.
    Context plainest = make_context(SYLVITE_ISA_BASELINE, 1);
};

std::string variant_test_name(const ::testing::TestParamInfo<sylvite_isa> &info);

#define SYLVITE_TEST_ON_EACH_VARIANT(Suite)                                                     \
    INSTANTIATE_TEST_SUITE_P(Cpu, Suite, ::testing::ValuesIn(sylvite::testing::all_variants()), \
                             sylvite::testing::variant_test_name)

}  // namespace sylvite::testing
