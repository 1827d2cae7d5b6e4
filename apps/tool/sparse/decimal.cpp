#include "sparse/decimal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "sparse/lines.h"

namespace sylvite::tool {
namespace {

// Python's limits for writing a float without an exponent.
constexpr int64_t kMostLeadingZeros = 3;
constexpr int64_t kMostWholeDigits = 16;
constexpr size_t kMostExponentDigits = 9;

// A packed number counts its significand, then its sign, then the place of its point.
constexpr int64_t kMostPackedDigits = 17;
constexpr int64_t kLeastPackedPoint = -29;
constexpr uint64_t kPackedPoints = kMostWholeDigits - kLeastPackedPoint + 1;
static_assert(2 * 100'000'000'000'000'000 * kPackedPoints <= kPacked);

bool is_digit(char c) { return c >= '0' && c <= '9'; }

size_t count_digits(std::string_view text) {
    size_t count = 0;
    if (text.size() < 8) {
        while (count < text.size() && is_digit(text[count])) {
            ++count;
        }
        return count;
    }
    // The last eight bytes may overlap those before them.
    for (;; count += 8) {
        const size_t at = std::min(count, text.size() - 8);
        const size_t digits = leading_digits(eight_bytes(&text[at]));
        if (digits < 8 || at + 8 == text.size()) {
            return at + digits;
        }
    }
}

[[gnu::always_inline]] inline std::string_view take_digits(std::string_view &text) {
    const size_t count = count_digits(text);
    const std::string_view digits = text.substr(0, count);
    text.remove_prefix(count);
    return digits;
}

// Takes the first character if it is one of the two.
bool take(std::string_view &text, char one, char other) {
    const bool found = !text.empty() && (text.front() == one || text.front() == other);
    text.remove_prefix(found ? 1 : 0);
    return found;
}

bool take_minus(std::string_view &text) {
    const bool negative = !text.empty() && text.front() == '-';
    take(text, '-', '+');
    return negative;
}

int64_t drop_leading_zeros(std::string_view &digits) {
    const size_t zeros = std::min(digits.find_first_not_of('0'), digits.size());
    digits.remove_prefix(zeros);
    return static_cast<int64_t>(zeros);
}

void drop_trailing_zeros(std::string_view &digits) {
    digits = digits.substr(0, digits.find_last_not_of('0') + 1);
}

char *write(std::string_view text, char *to) { return std::copy(text.begin(), text.end(), to); }

char *write_non_finite(std::string_view text, char *to) {
    const auto same_letter = [](char given, char lower) { return (given | ' ') == lower; };
    for (const std::string_view name : {"inf", "infinity", "nan"}) {
        if (std::equal(text.begin(), text.end(), name.begin(), name.end(), same_letter)) {
            return write(name.substr(0, 3), to);
        }
    }
    return nullptr;
}

// The number 0.HEADTAIL times 10^point, with no zero at either end of those digits.
struct Digits {
    std::string_view head;
    std::string_view tail;
    int64_t point;
    bool has_exponent = false;  // As it was written.

    [[nodiscard]] int64_t count() const { return static_cast<int64_t>(head.size() + tail.size()); }

    // Brings digits on either side of a point, with `point` as their exponent, to that form.
    void trim() {
        drop_leading_zeros(head);
        point += head.empty() ? -drop_leading_zeros(tail) : static_cast<int64_t>(head.size());
        drop_trailing_zeros(tail);
        if (tail.empty()) {
            drop_trailing_zeros(head);
        }
    }

    // Writes them with a point after the first `whole`, unless that is all of them.
    char *write_with_point(int64_t whole, char *to) const {
        if (whole >= count()) {
            return std::fill_n(write(tail, write(head, to)), whole - count(), '0');
        }
        char *const end = write(tail, write(head, to + 1));
        std::copy_n(to + 1, whole, to);
        to[whole] = '.';
        return end;
    }
};

// Returns false unless the text is a finite number without a sign.
[[gnu::always_inline]] inline bool parse_digits(std::string_view text, Digits &digits) {
    digits = {take_digits(text), {}, 0};
    if (take(text, '.', '.')) {
        digits.tail = take_digits(text);
    }
    // Fortran writes a double's exponent with a D.
    digits.has_exponent = take(text, 'e', 'E') || take(text, 'd', 'D');
    if (digits.has_exponent) {
        const bool negative = take_minus(text);
        const std::string_view exponent = take_digits(text);
        if (exponent.empty() || exponent.size() > kMostExponentDigits) {
            return false;
        }
        for (const char digit : exponent) {
            digits.point = digits.point * 10 + (digit - '0');
        }
        digits.point = negative ? -digits.point : digits.point;
    }
    if (digits.count() == 0 || !text.empty()) {
        return false;
    }
    digits.trim();
    return true;
}

// Of a plain spelling without its sign. None if it is not finite.
Digits digits_of(std::string_view plain) {
    Digits digits{};
    return parse_digits(plain, digits) ? digits : Digits{};
}

char *write_plain(const Digits &digits, char *to) {
    if (digits.count() == 0) {
        return write("0", to);
    }
    if (digits.point <= 0 && digits.point >= -kMostLeadingZeros) {
        return digits.write_with_point(digits.count(),
                                       std::fill_n(write("0.", to), -digits.point, '0'));
    }
    if (digits.point > 0 &&
        (!digits.has_exponent || digits.point <= std::max(kMostWholeDigits, digits.count()))) {
        return digits.write_with_point(digits.point, to);
    }
    // An exponent that grew past the limit could not be read again.
    to = write(digits.point > 0 ? "e" : "e-", digits.write_with_point(1, to));
    const auto written = std::to_chars(to, to + kMostExponentDigits, std::abs(digits.point - 1));
    return written.ec == std::errc() ? written.ptr : nullptr;
}

uint64_t append_digits(uint64_t number, std::string_view digits) {
    constexpr std::array<uint32_t, 8> kPowers = {1,      10,      100,       1000,
                                                 10'000, 100'000, 1'000'000, 10'000'000};
    if (digits.size() < 8) {
        for (const char digit : digits) {
            number = number * 10 + static_cast<uint64_t>(digit - '0');
        }
        return number;
    }
    // The odd digits go first, so that the rest come in eights.
    const size_t odd = digits.size() % 8;
    number =
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it reads eight bytes.
        number * kPowers[odd] + value_of_digits(eight_bytes(digits.data()) << 8 << (56 - 8 * odd));
    for (size_t at = odd; at < digits.size(); at += 8) {
        number = number * 100'000'000 + value_of_digits(eight_bytes(&digits[at]));
    }
    return number;
}

bool is_smaller(std::string_view left, std::string_view right) {
    if (left == "inf" || right == "0") {
        return false;
    }
    if (right == "inf" || left == "0") {
        return true;
    }
    const Digits a = digits_of(left);
    const Digits b = digits_of(right);
    if (a.point != b.point) {
        return a.point < b.point;
    }
    return std::string(a.head).append(a.tail) < std::string(b.head).append(b.tail);
}

}  // namespace

char *write_plain_number(std::string_view text, char *to) {
    if (take_minus(text)) {
        *to++ = '-';
    }
    Digits digits{};
    return parse_digits(text, digits) ? write_plain(digits, to) : write_non_finite(text, to);
}

uint64_t pack_number(std::string_view text, bool integers_only) {
    const bool negative = take_minus(text);
    Digits digits{};
    if (text.size() >= kLongestUnpacked || !parse_digits(text, digits)) {
        return 0;
    }
    const int64_t point = digits.count() == 0 ? 0 : digits.point;
    if (digits.count() > kMostPackedDigits || point < kLeastPackedPoint ||
        point > kMostWholeDigits || (integers_only && point < digits.count())) {
        return 0;
    }
    const uint64_t significand = append_digits(append_digits(0, digits.head), digits.tail);
    return kPacked + (2 * significand + (negative ? 1 : 0)) * kPackedPoints +
           static_cast<uint64_t>(point - kLeastPackedPoint);
}

char *unpack_number(uint64_t packed, char *to) {
    const uint64_t signed_significand = (packed - kPacked) / kPackedPoints;
    const auto point = static_cast<int64_t>((packed - kPacked) % kPackedPoints) + kLeastPackedPoint;
    *to = '-';
    const fmt::format_int text(signed_significand / 2);
    const std::string_view digits(text.data(), signed_significand < 2 ? 0 : text.size());
    return write_plain({digits, {}, point}, to + signed_significand % 2);
}

bool is_integer(std::string_view plain) {
    take_minus(plain);
    return std::all_of(plain.begin(), plain.end(), is_digit);
}

char *expand_integer(char *plain, const char *end) {
    plain += *plain == '-' ? 1 : 0;
    const std::string text(static_cast<const char *>(plain), end);
    const Digits digits = digits_of(text);
    if (digits.count() == 0 || digits.point < digits.count() ||
        digits.point > static_cast<int64_t>(kMostExpandedDigits)) {
        return nullptr;
    }
    return digits.write_with_point(digits.point, plain);
}

bool is_less(std::string_view left, std::string_view right) {
    const bool negative = take_minus(left);
    if (negative != take_minus(right)) {
        return negative;
    }
    return negative ? is_smaller(right, left) : is_smaller(left, right);
}

std::string sum_integers(const std::vector<std::string_view> &terms) {
    // Column sums, units first. The spare columns take the carries of any number of terms.
    constexpr size_t kSpareColumns = 20;
    std::vector<int64_t> columns;
    for (std::string_view term : terms) {
        const int sign = take_minus(term) ? -1 : 1;
        columns.resize(std::max(columns.size(), term.size() + kSpareColumns));
        for (size_t place = 0; place < term.size(); ++place) {
            columns[place] += sign * (term[term.size() - 1 - place] - '0');
        }
    }
    // Carrying leaves a borrow only if the sum is negative; then its negation is spelled instead.
    std::string digits(columns.size(), '0');
    const auto spell = [&](int sign) {
        int64_t carry = 0;
        for (size_t place = 0; place < columns.size(); ++place) {
            const int64_t total = sign * columns[place] + carry;
            const int64_t digit = (total % 10 + 10) % 10;
            digits[columns.size() - 1 - place] = static_cast<char>('0' + digit);
            carry = (total - digit) / 10;
        }
        return carry == 0;
    };
    const bool negative = !spell(1) && spell(-1);
    digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
    return negative ? "-" + digits : digits;
}

}  // namespace sylvite::tool
