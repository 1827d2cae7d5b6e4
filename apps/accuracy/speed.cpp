#include "accuracy/speed.h"

#include <fmt/format.h>
#include <mpfr.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "accuracy/regions.h"
#include "sylvite/sylvite.hpp"

namespace sylvite::accuracy {
namespace {

constexpr int64_t kCopies = 512;
constexpr int kMpfrCopies = 16;
constexpr size_t kPairsInRegion = 300;

template <class Work> double best_nanoseconds(const Work &work) {
    double best = INFINITY;
    for (int round = 0; round < 3; ++round) {
        const auto start = std::chrono::steady_clock::now();
        work();
        const std::chrono::duration<double, std::nano> taken =
            std::chrono::steady_clock::now() - start;
        best = std::min(best, taken.count());
    }
    return best;
}

struct Times {
    double ours = 0;  // Nanoseconds an element.
    double mpfr = 0;
};

Times time_pair(sylvite_context *context, double x, double y) {
    const std::vector<double> bases(kCopies, x);
    const std::vector<double> exponents(kCopies, y);
    std::vector<double> results(kCopies);
    const double ours = best_nanoseconds([&] {
        pow(view(bases.data(), {kCopies}), view(exponents.data(), {kCopies}),
            view(results.data(), {kCopies}), PowOptions(SYLVITE_ACCURACY_HIGH), context);
    });
    MPFR_DECL_INIT(base, 53);
    MPFR_DECL_INIT(exponent, 53);
    MPFR_DECL_INIT(result, 53);
    const double mpfr = best_nanoseconds([&] {
        for (int i = 0; i < kMpfrCopies; ++i) {
            mpfr_set_d(base, bases[i], MPFR_RNDN);
            mpfr_set_d(exponent, exponents[i], MPFR_RNDN);
            mpfr_pow(result, base, exponent, MPFR_RNDN);
            results[i] = mpfr_get_d(result, MPFR_RNDN);
        }
    });
    return {ours / kCopies, mpfr / kMpfrCopies};
}

void report(sylvite_context *context, const std::string &name, const std::vector<Operands> &pairs) {
    const FloatType type(SYLVITE_F64);
    Times slowest;
    Times closest = {0, 1};
    Operands closest_pair{};
    for (const Operands &pair : pairs) {
        const Times times = time_pair(context, type.decode(pair.x), type.decode(pair.y));
        slowest = times.ours > slowest.ours ? times : slowest;
        if (times.ours / times.mpfr > closest.ours / closest.mpfr) {
            closest = times;
            closest_pair = pair;
        }
    }
    fmt::print("{:<15} slowest {:6.1f} ns (MPFR {:6.0f}); at most {:.3f} of MPFR's time, at ({:a}, "
               "{:a})\n",
               name, slowest.ours, slowest.mpfr, closest.ours / closest.mpfr,
               type.decode(closest_pair.x), type.decode(closest_pair.y));
}

}  // namespace

void compare_speed_with_mpfr(sylvite_context *context) {
    const FloatType type(SYLVITE_F64);
    report(context, "special", special_pairs(type, Function::kPow));
    for (size_t region = 0; region < region_names().size(); ++region) {
        report(context, region_names()[region],
               sample_region(type, Function::kPow, region, region, kPairsInRegion));
    }
}

}  // namespace sylvite::accuracy
