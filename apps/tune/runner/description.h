// A call, written OPERATION/TYPE/SHAPE[/NAME=VALUE]..., such as
// shuffle/u8/1x116x28x28/layout=channels_last/groups=2. Names are those of the signature.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "families/operation.h"

namespace sylvite::tune {

std::vector<std::string> split(const std::string &text, char separator);

// These throw an error about the parameter `name`.
double number_in(const std::string &name, const std::string &text);
sylvite_dtype type_named(const std::string &name, const std::string &text);

class Description {
public:
    explicit Description(const std::string &text);

    // Small relatives whose extents end inside and around vectors, for checking tails. The
    // operation may refuse some.
    [[nodiscard]] std::vector<Description> relatives() const;

    // These consume a parameter, so that any left over is known to be misspelt.
    [[nodiscard]] bool has(const std::string &name) const { return parameters_.count(name) != 0; }
    std::string word(const std::string &name, const std::string &fallback = "");
    int32_t choice(const std::string &name, const std::vector<std::string> &words);
    // The operation's options struct.
    std::vector<char> options();
    void require_all_consumed() const;

    const sylvitek_operation *operation = nullptr;
    sylvite_dtype dtype = 0;
    std::vector<int64_t> shape;

private:
    void set_option(const sylvitek_option &option, char *options);

    std::map<std::string, std::string> parameters_;
};

}  // namespace sylvite::tune
