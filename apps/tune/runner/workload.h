// One call of the library with seeded data, described as OPERATION/TYPE/SHAPE[/NAME=VALUE]...,
// such as shuffle/u8/1x116x28x28/layout=channels_last/groups=2.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "operand.h"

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
    Workload(Description description, Rig &rig);
    Workload(const Workload &) = delete;
    Workload &operator=(const Workload &) = delete;

    void run() const { call_(); }

    // The inputs and then the output.
    [[nodiscard]] std::vector<Tensor> operands() const;

    // Each runs `work` on a blank output. The first returns its seconds, and the second how its
    // result differs from the first's.
    double keep_result_of(const Work &work);
    Agreement compare_result_of(const Work &work);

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
    Rig &rig_;
    sylvite_context *context_;
    bool channels_last_;
    bool is_exact_ = false;   // The operation has one right result.
    double least_scale_ = 0;  // Of the errors of results that may have cancelled.
    std::vector<Operand> operands_;
    std::vector<char> kept_;
    std::function<void()> call_;
};

}  // namespace sylvite::tune
