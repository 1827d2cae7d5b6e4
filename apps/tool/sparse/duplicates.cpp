#include "sparse/duplicates.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "sparse/decimal.h"
#include "sparse/entry_lines.h"

namespace sylvite::tool {
namespace {

class Merger {
public:
    Merger(SparseFile &file, sylvite_reduce reduce)
        : file_(file), parts_(numbers_in(file.format.field)), reduce_(reduce) {}

    // Reduces the values of entries [begin, end) for entry `kept`. Returns the entry whose text
    // that takes, unless finish() gives it a new one.
    size_t add_run(size_t begin, size_t end, size_t kept) {
        if (parts_ == 0 || reduce_ == SYLVITE_REDUCE_FIRST || reduce_ == SYLVITE_REDUCE_LAST) {
            return reduce_ == SYLVITE_REDUCE_LAST ? end - 1 : begin;
        }
        run_text_.clear();
        for (size_t entry = begin; entry < end; ++entry) {
            append_value(file_, entry, run_text_);
        }
        numbers_.clear();
        for (LineCursor cursor(run_text_.text()); !cursor.done(); cursor.take_rest_of_line()) {
            for (size_t part = 0; part < parts_; ++part) {
                numbers_.push_back(cursor.take_field());
            }
        }
        if (reduce_ == SYLVITE_REDUCE_MIN || reduce_ == SYLVITE_REDUCE_MAX) {
            return begin + extreme();
        }
        const Field field = file_.format.field;
        if (field == Field::kInteger ||
            (field == Field::kAnyNumber && reduce_ == SYLVITE_REDUCE_SUM &&
             std::all_of(numbers_.begin(), numbers_.end(), is_integer))) {
            starts_.emplace_back(kept, sums_.size());
            sums_.append(" ").append(sum_integers(numbers_)) += '\n';
            return begin;
        }
        targets_.insert(targets_.end(), end - begin, static_cast<int64_t>(kept));
        for (const std::string_view number : numbers_) {
            fast_float::from_chars(number.data(), number.data() + number.size(),
                                   terms_.emplace_back());
        }
        return begin;
    }

    void finish(sylvite_context *context) {
        const auto count = static_cast<int64_t>(targets_.size());
        const Tensor terms = view(terms_.data(), {count, static_cast<int64_t>(parts_)});
        CooOptions options;
        options.reduce = reduce_;
        targets_.resize(coo_coalesce(view(targets_.data(), {count}), &terms, options, context));
        for (size_t run = 0; run < targets_.size(); ++run) {
            starts_.emplace_back(targets_[run], sums_.size());
            for (size_t part = 0; part < parts_; ++part) {
                const std::string shortest = fmt::to_string(terms_[run * parts_ + part]);
                std::array<char, 32 + kMostGrowth> plain;
                sums_.append(" ").append(plain.data(), write_plain_number(shortest, plain.data()));
            }
            sums_ += '\n';
        }

        for (const auto &[entry, start] : starts_) {
            file_.values[entry] = file_.value_text.size() + start;
        }
        file_.value_text += sums_;
    }

private:
    // The place in `numbers_` of the first NaN, or else of the least or the greatest.
    [[nodiscard]] size_t extreme() const {
        auto found = std::find_if(numbers_.begin(), numbers_.end(),
                                  [](std::string_view number) { return number.back() == 'n'; });
        if (found == numbers_.end()) {
            found = reduce_ == SYLVITE_REDUCE_MIN
                        ? std::min_element(numbers_.begin(), numbers_.end(), is_less)
                        : std::max_element(numbers_.begin(), numbers_.end(), is_less);
        }
        return found - numbers_.begin();
    }

    SparseFile &file_;
    size_t parts_;
    sylvite_reduce reduce_;
    Appender run_text_;
    std::vector<std::string_view> numbers_;
    // A tensor for the library to sum: each term, indexed by the entry that gets its sum.
    std::vector<int64_t> targets_;
    std::vector<double> terms_;
    // The new values' texts, and for each its entry and where it starts.
    std::string sums_;
    std::vector<std::pair<size_t, size_t>> starts_;
};

}  // namespace

void require_reducible(Field field, sylvite_reduce reduce) {
    if (field == Field::kInteger && reduce == SYLVITE_REDUCE_MEAN) {
        throw Error(SYLVITE_INVALID_TYPE, "the banner's field is integer, but --reduce mean needs "
                                          "real or complex values");
    }
    if (field == Field::kComplex &&
        (reduce == SYLVITE_REDUCE_MIN || reduce == SYLVITE_REDUCE_MAX)) {
        throw Error(SYLVITE_INVALID_TYPE, "the banner's field is complex, but --reduce min and max "
                                          "need values that have an order");
    }
}

void reduce_duplicates(SparseFile &file, sylvite_reduce reduce, sylvite_context *context) {
    const size_t words = file.format.rank * file.format.words_per_index();
    const auto row = [&](size_t entry) { return file.index_words.data() + entry * words; };
    Merger merger(file, reduce);
    size_t kept = 0;
    for (size_t begin = 0, end = 0; begin < file.count(); begin = end, ++kept) {
        end = begin + 1;
        while (end < file.count() && std::equal(row(begin), row(begin + 1), row(end))) {
            ++end;
        }
        file.values[kept] = file.values[end - begin > 1 ? merger.add_run(begin, end, kept) : begin];
        std::memmove(row(kept), row(begin), words * sizeof(uint32_t));
    }
    file.index_words.resize(kept * words);
    file.values.resize(kept);
    merger.finish(context);
}

}  // namespace sylvite::tool
