// Runs operands through the library at each accuracy and holds the results to the contract.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "accuracy/oracle.h"
#include "sylvite/pow.h"

namespace sylvite::accuracy {

struct Subject {
    FloatType type;
    Function function;
    bool scalar_exponent = false;  // Pass the first pair's exponent as a scalar for all.
    bool on_vulkan = false;        // Where f64 has bits of its own, and 0.52 ULP at high.
};

struct Findings {
    sylvite_accuracy accuracy;
    double bound;  // In ULP; 0.5 demands the correctly rounded result.
    uint64_t judged = 0;
    uint64_t misrounded = 0;
    uint64_t differing = 0;  // From the second context's results.
    double worst_error = 0;
    Operands worst{};

    void merge(const Findings &other);
    [[nodiscard]] bool passed() const;
};

// An empty entry for each accuracy that has its own code for the subject.
std::vector<Findings> start_findings(const Subject &subject);

// The library's results, as bits.
std::vector<uint64_t> compute(const Subject &subject, sylvite_accuracy accuracy,
                              const std::vector<Operands> &pairs, sylvite_context *context);

// Adds to `findings`. `second` may be null.
void survey(const Subject &subject, const std::vector<Operands> &pairs, sylvite_context *context,
            sylvite_context *second, std::vector<Findings> &findings);

// One line.
std::string describe(const Subject &subject, const Findings &findings);

}  // namespace sylvite::accuracy
