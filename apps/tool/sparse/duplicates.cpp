#include "sparse/duplicates.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "sparse/decimal.h"

namespace sylvite::tool {
namespace {

class Merger {
public:
    explicit Merger(SparseFile &file) : file_(file), parts_(numbers_in(file.format.field)) {}

    // Sums the values of entries [begin, end) for entry `kept`, or leaves that to finish().
    void add_run(size_t begin, size_t end, size_t kept) {
        numbers_.clear();
        for (size_t entry = begin; entry < end; ++entry) {
            const char *at = &file_.value_text[file_.values[entry]];
            while (*at++ == ' ') {
                at += numbers_.emplace_back(at, std::strcspn(at, " \n")).size();
            }
        }
        const Field field = file_.format.field;
        if (field == Field::kInteger ||
            (field == Field::kAnyNumber &&
             std::all_of(numbers_.begin(), numbers_.end(), is_integer))) {
            starts_.emplace_back(kept, sums_.size());
            sums_.append(" ").append(sum_integers(numbers_)) += '\n';
            return;
        }
        targets_.insert(targets_.end(), end - begin, static_cast<int64_t>(kept));
        for (const std::string_view number : numbers_) {
            fast_float::from_chars(number.data(), number.data() + number.size(),
                                   terms_.emplace_back());
        }
    }

    void finish(sylvite_context *context) {
        const auto count = static_cast<int64_t>(targets_.size());
        const Tensor terms = view(terms_.data(), {count, static_cast<int64_t>(parts_)});
        targets_.resize(
            coo_coalesce(view(targets_.data(), {count, 1}), &terms, CooOptions(), context));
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
    SparseFile &file_;
    size_t parts_;
    std::vector<std::string_view> numbers_;
    // A tensor for the library to sum: each term, indexed by the entry that gets its sum.
    std::vector<int64_t> targets_;
    std::vector<double> terms_;
    // The new values' texts, and for each its entry and where it starts.
    std::string sums_;
    std::vector<std::pair<size_t, size_t>> starts_;
};

}  // namespace

void sum_duplicates(SparseFile &file, sylvite_context *context) {
    const size_t rank = file.format.rank;
    const auto row = [&](size_t entry) { return file.indices.data() + entry * rank; };
    Merger merger(file);
    size_t kept = 0;
    for (size_t begin = 0, end = 0; begin < file.count(); begin = end, ++kept) {
        end = begin + 1;
        while (end < file.count() && std::equal(row(begin), row(begin + 1), row(end))) {
            ++end;
        }
        if (end - begin > 1 && file.format.field != Field::kPattern) {
            merger.add_run(begin, end, kept);
        }
        std::memmove(row(kept), row(begin), rank * sizeof(int64_t));
        file.values[kept] = file.values[begin];
    }
    file.indices.resize(kept * rank);
    file.values.resize(kept);
    merger.finish(context);
}

}  // namespace sylvite::tool
