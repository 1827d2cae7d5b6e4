// Tuning profiles; docs/tuning.md describes the format.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace sylvite::compile {

using KnobValues = std::map<std::string, int>;

class Profile {
public:
    using Key = std::pair<std::string, std::string>;  // A variant and a row.

    // Later files win. Throws an error that names the file and the field.
    explicit Profile(const std::vector<std::string> &files);

    // As the files name them.
    [[nodiscard]] std::vector<Key> keys() const;

    // What the files say of a row, under its own name or a former one.
    [[nodiscard]] KnobValues values(const std::string &variant, const std::string &row) const;

    template <class Knobs>
    [[nodiscard]] Knobs tuned(Knobs knobs, const std::string &variant,
                              const std::string &row) const {
        for (const auto &[knob, value] : values(variant, row)) {
            if (const auto member = Knobs::members().find(knob); member != Knobs::members().end()) {
                knobs.*member->second = value;
            }
        }
        return knobs;
    }

private:
    std::vector<std::map<Key, KnobValues>> files_;
};

// The names under which profiles of earlier releases speak of `row`; later ones win.
std::vector<std::string> former_names(const std::string &variant, const std::string &row);

}  // namespace sylvite::compile
