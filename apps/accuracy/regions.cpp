#include "accuracy/regions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>

namespace sylvite::accuracy {
namespace {

struct Values {
    double x;
    double y;
};

// Modulo 2^63, a bit at a time (Hensel). `square` is 1 modulo 8.
uint64_t square_root_modulo(uint64_t square) {
    uint64_t root = 1;
    for (int bit = 3; bit < 63; ++bit) {
        root |= ((((root * root) - square) >> bit) & 1) << (bit - 1);
    }
    return root;
}

class Sampler {
public:
    Sampler(const FloatType &type, uint64_t seed)
        : type_(type), random_(seed), lowest_(type.min_exponent - type.fraction_bits - 1),
          highest_(type.max_exponent + 1) {}

    Values any_bits() { return {any_float(), any_float()}; }

    Values moderate() { return {std::exp(uniform(-7, 7)), uniform(-10, 10)}; }

    Values whole_range() { return aimed(std::fabs(any_float()), any_level()); }

    Values near_one() { return aimed(1 + small(), any_level()); }

    // A logarithm reduced to [sqrt(1/2), sqrt(2)] is at its worst at the ends, and a result near
    // the end of the range magnifies that most.
    Values near_root_two() {
        const double x = std::sqrt(coin() ? 2.0 : 0.5) * (1 + uniform(-0.03, 0.03));
        return aimed(x, (coin() ? highest_ : type_.min_exponent) * uniform(0.9, 1));
    }

    Values overflow() { return aimed(any_scale(), highest_ + small()); }

    Values underflow() {
        const double level = coin() ? uniform(lowest_ - 1, type_.min_exponent + 1)
                                    : (coin() ? lowest_ : type_.min_exponent) + small();
        return aimed(any_scale(), level);
    }

    Values subnormal_base() {
        return aimed(std::exp2(uniform(lowest_ + 1, type_.min_exponent)), any_level());
    }

    Values negative_base() {
        const Values positive = aimed(any_scale(), any_level());
        return {-positive.x, std::round(positive.y)};
    }

    // (a^root)^(n / root) = a^n has about as many bits as a float or a midpoint, or lands among
    // the subnormals with fewer.
    Values exact_and_ties() {
        const int root = 1 << integer(0, type_.width == 64 ? 5 : 3);
        const int n = integer(1, type_.width == 64 ? 34 : 15);
        const double precision = type_.fraction_bits + 1;
        const double bits = std::min((precision + uniform(-1, 1.5)) / n, precision / root);
        const auto a = static_cast<double>(static_cast<int64_t>(std::exp2(bits)) | 1);
        const int range = -lowest_ / std::max(n, root);
        const int scale = coin() ? integer(-range, range) : -range - integer(0, 1);
        return {std::ldexp(std::pow(a, root), scale * root), static_cast<double>(n) / root};
    }

    // A result near 1 moves by far less than its ULP from one y to the next, and so does any result
    // under a small y from one x to the next. Aiming at a midpoint then comes within as little as
    // the square of an ULP.
    Values aimed_at_midpoints() {
        const double half_ulp = coin() ? ulp() / 2 : -ulp() / 4;
        const double log_midpoint = std::log1p(half_ulp * odd(type_.fraction_bits - 4));
        const double x = held(any_scale());
        const double y = held(log_midpoint / std::log(x));
        return {coin() ? x : std::exp(log_midpoint / y), y};
    }

    // (1 + k ULP)^y is 1 + y k ULP and a little, which for these y is a midpoint and a little.
    Values series_ties() {
        const int halvings = integer(1, type_.fraction_bits / 2);
        const double steps = std::ldexp(odd(6), halvings - 1);
        const double x = coin() ? 1 + (steps * ulp()) : 1 - (steps * ulp() / 2);
        return {x, (coin() ? 1 : -1) * std::ldexp(odd(6), -halvings)};
    }

    // The hardest cases of squares, square roots and reciprocals, anywhere in the range. They solve
    // a congruence, such as a^2 = d modulo a power of two for a small d.
    Values congruences() {
        const int precision = type_.fraction_bits + 1;
        const uint64_t half = uint64_t{1} << (precision - 1);
        const auto d = static_cast<uint64_t>((int64_t{8} * integer(-30, 30)) + 1);
        const int scale = integer(lowest_ / 2, highest_ / 2);
        switch (integer(0, 2)) {
        case 0: {
            const uint64_t a = (square_root_modulo(d + half) % half) + half;
            return {std::ldexp(static_cast<double>(a), scale - precision), 2};
        }
        case 1: {
            const uint64_t solution = coin() ? square_root_modulo(d) : 0 - square_root_modulo(d);
            const uint64_t midpoint = (solution % (2 * half)) + (2 * half);
            const long double root = std::ldexp(static_cast<long double>(midpoint), -precision);
            return {std::ldexp(static_cast<double>(root * root), 2 * scale), 0.5};
        }
        default:
            // 1 / (1 - e) is 1 + e and a little.
            return {std::ldexp(1 - (odd(8) * ulp() / 2), 2 * scale), -1};
        }
    }

    double usual_exponent() {
        const double size = integer(0, 3) == 0 ? integer(1, 8) / 2.0 : std::exp2(uniform(-3, 3));
        return coin() ? size : -size;
    }

    int32_t small_integer() { return integer(-4, 4); }

    int32_t any_integer() {
        return static_cast<int32_t>(static_cast<int32_t>(random_()) /
                                    (int64_t{1} << integer(0, 30)));
    }

private:
    bool coin() { return (random_() & 1) != 0; }
    int integer(int lowest, int highest) {
        return lowest + static_cast<int>(random_() % (highest - lowest + 1));
    }
    double uniform(double lowest, double highest) {
        return lowest + ((highest - lowest) * static_cast<double>(random_() >> 11) * 0x1p-53);
    }
    // Below 2^k, for any k up to `bits`.
    double odd(int bits) { return static_cast<double>((random_() >> (64 - integer(1, bits))) | 1); }
    [[nodiscard]] double ulp() const { return std::ldexp(1.0, -type_.fraction_bits); }
    [[nodiscard]] double held(double value) const { return type_.decode(type_.encode(value)); }
    double small() { return std::ldexp(uniform(-1, 1), -integer(1, type_.fraction_bits)); }
    double any_float() { return type_.decode(random_() >> (64 - type_.width)); }
    double any_scale() { return coin() ? std::exp2(uniform(lowest_, highest_)) : 1 + small(); }
    double any_level() { return uniform(lowest_ - 2, highest_ + 1); }

    // The exponent that takes x, as the type holds it, to 2^level.
    [[nodiscard]] Values aimed(double x, double level) const {
        return {held(x), level / std::log2(held(x))};
    }

    const FloatType &type_;
    std::mt19937_64 random_;
    int lowest_;   // 2^lowest_ is half the smallest subnormal,
    int highest_;  // and 2^highest_ is just out of range.
};

struct Region {
    const char *name;
    Values (Sampler::*draw)();
};

constexpr std::array<Region, 13> kRegions = {{
    {"any-bits", &Sampler::any_bits},
    {"moderate", &Sampler::moderate},
    {"whole-range", &Sampler::whole_range},
    {"near-one", &Sampler::near_one},
    {"near-root-two", &Sampler::near_root_two},
    {"overflow", &Sampler::overflow},
    {"underflow", &Sampler::underflow},
    {"subnormal-base", &Sampler::subnormal_base},
    {"negative-base", &Sampler::negative_base},
    {"exact-and-ties", &Sampler::exact_and_ties},
    {"near-midpoints", &Sampler::aimed_at_midpoints},
    {"series-ties", &Sampler::series_ties},
    {"congruences", &Sampler::congruences},
}};

std::vector<uint64_t> special_floats(const FloatType &type) {
    const double all_integers = std::ldexp(1.0, type.fraction_bits);
    const uint64_t one = type.encode(1);
    std::vector<uint64_t> values = {0,
                                    1,
                                    type.smallest_normal - 1,
                                    type.smallest_normal,
                                    one - 1,
                                    one,
                                    one + 1,
                                    type.infinity - 1,
                                    type.infinity,
                                    type.infinity + 1,
                                    type.sign - 1};
    for (const double value :
         {1.0 / 3, 0.5, 1.5, 2.0, 2.5, 3.0, all_integers - 1, all_integers - 0.5, all_integers,
          all_integers + 1, (2 * all_integers) - 1, (2 * all_integers) + 2, 0x1p31}) {
        values.push_back(type.encode(value));
    }
    for (size_t i = values.size(); i-- > 0;) {
        values.push_back(values[i] | type.sign);
    }
    return values;
}

std::vector<uint64_t> special_integers() {
    std::vector<uint64_t> values = {0, 0x80000000};
    for (const uint32_t value : {1, 2, 3, 4, 149, 1074, 0x1000001, 0x7FFFFFFE, 0x7FFFFFFF}) {
        values.push_back(value);
        values.push_back(0U - value);
    }
    return values;
}

}  // namespace

const std::vector<std::string> &region_names() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> list(kRegions.size());
        std::transform(kRegions.begin(), kRegions.end(), list.begin(),
                       [](const Region &region) { return region.name; });
        return list;
    }();
    return names;
}

std::vector<Operands> sample_region(const FloatType &type, Function function, size_t region,
                                    uint64_t seed, size_t count) {
    Sampler sampler(type, seed);
    std::vector<Operands> pairs(count);
    for (Operands &pair : pairs) {
        const Values values = (sampler.*kRegions.at(region).draw)();
        pair = {type.encode(values.x), type.encode(values.y)};
        if (takes_integer(function)) {
            const double wanted = function == Function::kRootn ? 1 / values.y : values.y;
            const bool fits = std::fabs(wanted) > 0.5 && std::fabs(wanted) < 2e9;
            pair.y = static_cast<uint32_t>(fits ? std::lround(wanted) : sampler.any_integer());
        }
    }
    return pairs;
}

void share_one_exponent(const FloatType &type, Function function, uint64_t seed,
                        std::vector<Operands> &pairs) {
    Sampler sampler(type, seed);
    const uint64_t y = takes_integer(function) ? static_cast<uint32_t>(sampler.small_integer())
                                               : type.encode(sampler.usual_exponent());
    for (Operands &pair : pairs) {
        pair.y = y;
    }
}

std::vector<Operands> consecutive_bases(uint64_t first, uint64_t y, size_t count) {
    std::vector<Operands> pairs(count);
    for (size_t i = 0; i < count; ++i) {
        pairs[i] = {first + i, y};
    }
    return pairs;
}

std::vector<Operands> special_pairs(const FloatType &type, Function function) {
    const std::vector<uint64_t> bases = special_floats(type);
    std::vector<Operands> pairs;
    for (const uint64_t y : takes_integer(function) ? special_integers() : special_floats(type)) {
        for (const uint64_t x : bases) {
            pairs.push_back({x, y});
        }
    }
    return pairs;
}

}  // namespace sylvite::accuracy
