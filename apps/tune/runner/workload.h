// One call of the library with seeded data, made from its operation's signature.
#pragma once

#include <array>
#include <list>
#include <vector>

#include "description.h"
#include "operand.h"

namespace sylvite::tune {

class Workload {
public:
    Workload(Description description, Rig &rig);
    Workload(const Workload &) = delete;
    Workload &operator=(const Workload &) = delete;

    void run() const;

    // The inputs and then the outputs, without scalars.
    [[nodiscard]] std::vector<Tensor> operands() const;

    // Each runs `work` on blank outputs. The first returns its seconds, and the second how its
    // results differ from the first's.
    double keep_result_of(const Work &work);
    Agreement compare_result_of(const Work &work);

private:
    [[nodiscard]] sylvite_dtype type_of(int operand) const;
    [[nodiscard]] std::vector<int64_t> shape_of(const sylvitek_operand &operand) const;
    void add_input(int operand);
    void add_outputs(sylvite_dtype wanted);
    void bind(int operand, const Operand &tensor);
    [[nodiscard]] const void *options() const {
        return options_.empty() ? nullptr : options_.data();
    }

    Description description_;
    const sylvitek_operation &operation_;
    Rig &rig_;
    bool channels_last_;
    std::vector<char> options_;
    std::list<Operand> inputs_;
    std::list<Operand> outputs_;
    std::array<const sylvite_tensor *, SYLVITEK_MOST_OPERANDS> tensors_{};
    std::vector<std::vector<char>> kept_;
};

}  // namespace sylvite::tune
