#include "sparse/decimal.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace sylvite::tool {
namespace {

// Python's limits for writing a float without an exponent.
constexpr int64_t kMostLeadingZeros = 3;
constexpr int64_t kMostWholeDigits = 16;
constexpr size_t kMostExponentDigits = 9;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Adding 0x46 sets the top bit of a byte above '9', and subtracting '0' that of a byte below it.
bool are_eight_digits(const char *bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return (((word + 0x4646464646464646U) | (word - 0x3030303030303030U)) & 0x8080808080808080U) ==
           0;
}

std::string_view take_digits(std::string_view &text) {
    size_t count = 0;
    while (count + 8 <= text.size() && are_eight_digits(&text[count])) {
        count += 8;
    }
    while (count < text.size() && is_digit(text[count])) {
        ++count;
    }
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

    [[nodiscard]] int64_t count() const { return static_cast<int64_t>(head.size() + tail.size()); }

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

}  // namespace

char *write_plain_number(std::string_view text, char *to) {
    if (take_minus(text)) {
        *to++ = '-';
    }
    const std::string_view unsigned_text = text;
    Digits digits{take_digits(text), {}, 0};
    if (take(text, '.', '.')) {
        digits.tail = take_digits(text);
    }
    if (digits.count() == 0) {
        return write_non_finite(unsigned_text, to);
    }

    // Fortran writes a double's exponent with a D.
    const bool has_exponent = take(text, 'e', 'E') || take(text, 'd', 'D');
    if (has_exponent) {
        const bool negative = take_minus(text);
        const std::string_view exponent = take_digits(text);
        if (exponent.empty() || exponent.size() > kMostExponentDigits) {
            return nullptr;
        }
        for (const char digit : exponent) {
            digits.point = digits.point * 10 + (digit - '0');
        }
        digits.point = negative ? -digits.point : digits.point;
    }
    if (!text.empty()) {
        return nullptr;
    }

    drop_leading_zeros(digits.head);
    digits.point += digits.head.empty() ? -drop_leading_zeros(digits.tail)
                                        : static_cast<int64_t>(digits.head.size());
    drop_trailing_zeros(digits.tail);
    if (digits.tail.empty()) {
        drop_trailing_zeros(digits.head);
    }

    if (digits.count() == 0) {
        return write("0", to);
    }
    if (digits.point <= 0 && digits.point >= -kMostLeadingZeros) {
        return digits.write_with_point(digits.count(),
                                       std::fill_n(write("0.", to), -digits.point, '0'));
    }
    if (digits.point > 0 &&
        (!has_exponent || digits.point <= std::max(kMostWholeDigits, digits.count()))) {
        return digits.write_with_point(digits.point, to);
    }
    // An exponent that grew past the limit could not be read again.
    to = write(digits.point > 0 ? "e" : "e-", digits.write_with_point(1, to));
    const auto written = std::to_chars(to, to + kMostExponentDigits, std::abs(digits.point - 1));
    return written.ec == std::errc() ? written.ptr : nullptr;
}

bool is_integer(std::string_view plain) {
    take_minus(plain);
    return std::all_of(plain.begin(), plain.end(), is_digit);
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
