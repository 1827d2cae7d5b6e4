#include "accuracy/survey.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "sylvite/sylvite.hpp"

namespace sylvite::accuracy {
namespace {

template <class Base, class Exponent>
std::vector<uint64_t> compute_as(const Subject &subject, sylvite_accuracy accuracy,
                                 const std::vector<Operands> &pairs, sylvite_context *context) {
    std::vector<Base> x(pairs.size());
    std::vector<Exponent> y(pairs.size());
    std::vector<Base> out(pairs.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
        x[i] = static_cast<Base>(pairs[i].x);
        y[i] = static_cast<Exponent>(pairs[i].y);
    }
    const auto count = static_cast<int64_t>(pairs.size());
    const sylvite_dtype dtype = subject.type.dtype;
    const Tensor bases = view(x.data(), dtype, {count});
    Tensor exponents = view(
        y.data(), takes_integer(subject.function) ? sylvite_dtype{SYLVITE_I32} : dtype, {count});
    exponents.rank = subject.scalar_exponent ? 0 : 1;
    const Tensor results = view(out.data(), dtype, {count});
    const PowOptions options(accuracy);
    constexpr std::array kEntries = {sylvite_pow, sylvite_powr, sylvite_pown, sylvite_rootn};
    check(kEntries[static_cast<int>(subject.function)](context, &bases, &exponents, &results,
                                                       &options));
    return {out.begin(), out.end()};
}

bool in_relaxed_domain(const FloatType &type, const Operands &pair, const Truth &truth) {
    return type.is_normal_or_zero(pair.x) && type.is_finite(pair.y) &&
           type.is_normal_or_zero(truth.nearest);
}

// MPFR confirms only the batch's worst: along consecutive bases nearly each can be the worst so
// far.
void judge(const Subject &subject, const std::vector<Operands> &pairs,
           const std::vector<Truth> &truths, const std::vector<uint64_t> &results,
           Findings &findings) {
    const FloatType &type = subject.type;
    const bool relaxed = findings.accuracy == SYLVITE_ACCURACY_FAST;
    Findings batch = {findings.accuracy, findings.bound};
    double worst_estimate = findings.worst_error;
    size_t worst = pairs.size();
    for (size_t i = 0; i < pairs.size(); ++i) {
        const Truth &truth = truths[i];
        if (relaxed && !in_relaxed_domain(type, pairs[i], truth)) {
            continue;
        }
        ++batch.judged;
        const bool is_nearest =
            results[i] == truth.nearest || (type.is_nan(results[i]) && type.is_nan(truth.nearest));
        batch.misrounded += is_nearest ? 0 : 1;
        if (is_nearest && std::fabs(truth.excess) <= worst_estimate) {
            continue;
        }
        if (const double error = error_of(type, truth, results[i]); error > worst_estimate) {
            worst_estimate = error;
            worst = i;
        }
    }
    if (worst < pairs.size()) {
        batch.worst = pairs[worst];
        batch.worst_error =
            error_of(type, exact_truth(type, subject.function, batch.worst), results[worst]);
    }
    findings.merge(batch);
}

}  // namespace

void Findings::merge(const Findings &other) {
    judged += other.judged;
    misrounded += other.misrounded;
    differing += other.differing;
    if (other.worst_error > worst_error) {
        worst_error = other.worst_error;
        worst = other.worst;
    }
}

bool Findings::passed() const {
    return worst_error <= bound && differing == 0 && (bound > 0.5 || misrounded == 0);
}

std::vector<Findings> start_findings(const Subject &subject) {
    const int width = subject.type.width;
    std::vector<Findings> findings = {{SYLVITE_ACCURACY_DEFAULT, width == 16 ? 0.51 : 1}};
    if (subject.function == Function::kPow) {
        findings.push_back({SYLVITE_ACCURACY_HIGH, width == 64 && subject.on_vulkan ? 0.52 : 0.5});
        if (width == 32) {
            findings.push_back({SYLVITE_ACCURACY_FAST, 256});
        }
    }
    return findings;
}

std::vector<uint64_t> compute(const Subject &subject, sylvite_accuracy accuracy,
                              const std::vector<Operands> &pairs, sylvite_context *context) {
    const bool integer = takes_integer(subject.function);
    switch (subject.type.width) {
    case 16:
        return integer ? compute_as<uint16_t, uint32_t>(subject, accuracy, pairs, context)
                       : compute_as<uint16_t, uint16_t>(subject, accuracy, pairs, context);
    case 32: return compute_as<uint32_t, uint32_t>(subject, accuracy, pairs, context);
    default:
        return integer ? compute_as<uint64_t, uint32_t>(subject, accuracy, pairs, context)
                       : compute_as<uint64_t, uint64_t>(subject, accuracy, pairs, context);
    }
}

void survey(const Subject &subject, const std::vector<Operands> &pairs, sylvite_context *context,
            sylvite_context *second, std::vector<Findings> &findings) {
    std::vector<Truth> truths(pairs.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
        truths[i] = quick_truth(subject.type, subject.function, pairs[i]);
    }
    for (Findings &entry : findings) {
        const bool compare = second != nullptr && entry.accuracy != SYLVITE_ACCURACY_FAST &&
                             (!subject.on_vulkan || subject.type.width != 64);
        const std::vector<uint64_t> others =
            compare ? compute(subject, entry.accuracy, pairs, second) : std::vector<uint64_t>();
        const std::vector<uint64_t> results = compute(subject, entry.accuracy, pairs, context);
        judge(subject, pairs, truths, results, entry);
        for (size_t i = 0; i < others.size(); ++i) {
            const bool both_nan = subject.type.is_nan(others[i]) && subject.type.is_nan(results[i]);
            entry.differing += others[i] == results[i] || (both_nan && subject.on_vulkan) ? 0 : 1;
        }
    }
}

std::string describe(const Subject &subject, const Findings &findings) {
    constexpr std::array kAccuracies = {"default", "fast", "high"};
    const Operands &worst = findings.worst;
    const std::string y = takes_integer(subject.function)
                              ? std::to_string(static_cast<int32_t>(worst.y))
                              : fmt::format("{:a}", subject.type.decode(worst.y));
    return fmt::format(
        "{:<4} {:<7} {} {:9.5f} ULP of {:<4} at ({:a}, {}); {} judged, {} misrounded{}",
        sylvite_dtype_name(subject.type.dtype), kAccuracies[findings.accuracy],
        findings.passed() ? "ok    " : "FAILED", findings.worst_error, findings.bound,
        subject.type.decode(worst.x), y, findings.judged, findings.misrounded,
        findings.differing != 0 ? fmt::format(", {} differ between variants", findings.differing)
                                : "");
}

}  // namespace sylvite::accuracy
