#pragma once

#include <algorithm>
#include <array>
#include <cstdio>

#include "sylvite/core.h"

namespace sylvite::internal {

// "a, b or c", for messages.
class Alternatives {
public:
    template <class... Values> void add(bool is_last, const char *format, Values... values) {
        append("%s", length_ == 0 ? "" : is_last ? " or " : ", ");
        append(format, values...);
    }
    [[nodiscard]] const char *c_str() const { return text_.data(); }

private:
    template <class... Values> void append(const char *format, Values... values) {
        length_ += std::snprintf(&text_[length_], text_.size() - length_, format, values...);
        length_ = std::min(length_, text_.size() - 1);
    }

    std::array<char, 256> text_{};
    size_t length_ = 0;
};

// The names of the types whose bits are set.
inline Alternatives type_list(uint32_t types) {
    Alternatives names;
    for (sylvite_dtype type = 0; types != 0; ++type, types >>= 1) {
        if ((types & 1U) != 0) {
            names.add(types == 1, "%s", sylvite_dtype_name(type));
        }
    }
    return names;
}

}  // namespace sylvite::internal
