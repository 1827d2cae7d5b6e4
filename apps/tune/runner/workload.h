// One call of the library with seeded data, described as OPERATION/TYPE/SHAPE[/NAME=VALUE]...,
// such as shuffle/u8/1x116x28x28/layout=channels_last/groups=2.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sylvite/sylvite.hpp"

namespace sylvite::tune {

std::vector<std::string> split(const std::string &text, char separator);

struct Description {
    explicit Description(const std::string &text);

    // Small relatives whose extents end inside and around vectors, for checking tails.
    [[nodiscard]] std::vector<Description> relatives() const;

    std::string operation;
    sylvite_dtype dtype = 0;
    std::vector<int64_t> shape;
    std::map<std::string, std::string> parameters;
};

class Workload {
public:
    Workload(Description description, sylvite_context *context);
    Workload(const Workload &) = delete;
    Workload &operator=(const Workload &) = delete;

    void run() const { call_(); }

    // The addresses of the inputs and then of the output.
    [[nodiscard]] const std::vector<void *> &operands() const { return operands_; }

    // What `call` leaves in a freshly filled output and in the margins around it.
    std::vector<uint8_t> result_of(const std::function<void()> &call);

private:
    Tensor allocate(sylvite_dtype dtype, const std::vector<int64_t> &shape);
    Tensor input(double low, double high);
    Tensor output(sylvite_dtype dtype) { return allocate(dtype, description_.shape); }

    // These consume a parameter, so that any left over is known to be misspelt.
    std::string word(const std::string &name, const std::string &fallback);
    double number(const std::string &name, double fallback);
    int32_t choice(const std::string &name, const std::vector<std::string> &words);
    template <class Integer>
    int32_t integers(const std::string &name, const std::string &fallback, Integer *to);

    void prepare_shuffle();
    void prepare_sqsum();
    void prepare_normalize();
    void prepare_lrn();
    void prepare_pow();
    void prepare_to_bf16();
    void prepare_from_bf16();

    Description description_;
    sylvite_context *context_;
    bool channels_last_;
    std::vector<std::vector<uint8_t>> memory_;  // The last is the output's.
    std::vector<void *> operands_;
    std::function<void()> call_;
};

}  // namespace sylvite::tune
