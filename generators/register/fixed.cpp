// Shuffle and pow with their type, shape and parameters fixed. They have no recipe, so each has a
// generator of its own. Parameters are spelt as in Python.
#include "schedules/cpu/fixed.h"

#include <cmath>
#include <iterator>

#include "generators/fixed/geometry.h"
#include "generators/register/cpu_generator.h"
#include "schedules/cpu/shuffle.h"
#include "schedules/cpu/standalone.h"

namespace sylvite::generators {
namespace {

namespace fixed = algorithms::fixed;
using Halide::Type;

template <class Derived> class FixedGenerator : public CpuGenerator<Derived> {
public:
    GeneratorParam<std::string> type{"type", "f32"};
    GeneratorParam<std::string> shape{"shape", ""};
    GeneratorParam<std::string> layout{"layout", "row_major"};
    GeneratorParam<bool> may_use_heap{"may_use_heap", false};  // In the tuner's trials.

protected:
    using Input = Halide::GeneratorInput<Buffer<>>;
    using Output = Halide::GeneratorOutput<Buffer<>>;

    // The position of a parameter's value among `words`.
    static int choice(const GeneratorParam<std::string> &parameter,
                      const std::vector<std::string> &words) {
        const auto found = std::find(words.begin(), words.end(), parameter.value());
        std::ostringstream known;
        std::copy(words.begin(), words.end(), std::ostream_iterator<std::string>(known, " "));
        _halide_user_assert(found != words.end())
            << parameter.name() << " is '" << parameter.value()
            << "', but must be one of: " << known.str();
        return static_cast<int>(found - words.begin());
    }

    [[nodiscard]] bool channels_last() const {
        return choice(layout, {"row_major", "channels_last"}) == 1;
    }
    [[nodiscard]] fixed::Geometry geometry() const { return {shape, channels_last()}; }
    [[nodiscard]] Format format() const {
        return static_cast<Format>(choice(type, {"f16", "bf16", "f32", "f64"}));
    }

    // Kernels then read nothing of a buffer but its address.
    template <class Operand>
    static void fix_dense(Operand &operand, const std::vector<int> &extents) {
        int stride = 1;
        for (size_t axis = 0; axis < extents.size(); ++axis) {
            operand.dim(axis).set_bounds(0, extents[axis]).set_stride(stride);
            operand.dim(axis).set_estimate(0, extents[axis]);
            stride *= extents[axis];
        }
    }

    Input *declare_input(const std::string &name, const Type &element, int rank) {
        return this->template add_input<Buffer<>>(name, element, rank);
    }
    Output *declare_output(const Type &element, int rank) {
        return this->template add_output<Buffer<>>("out", element, rank);
    }

    // Call it once the output is defined. Returns false if an autoscheduler takes it from there.
    bool needs_schedule() {
        if (this->using_autoscheduler() && !this->get_target().has_gpu_feature()) {
            this->get_pipeline().add_custom_lowering_pass(
                new schedules::WithoutRuntime(may_use_heap));
        }
        return !this->using_autoscheduler();
    }

    // Makes the inputs and the output one run each, whatever the layout.
    void fix_runs(const std::vector<Input *> &inputs) {
        for (Input *input : inputs) {
            fix_dense(*input, {geometry().count()});
        }
        fix_dense(*out, {geometry().count()});
    }

    // out(i) = element(i) over the whole tensor.
    void map(const std::vector<Input *> &inputs, const Type &lane_type,
             const std::function<Expr(const Var &)> &element) {
        const Var i("i");
        const int count = geometry().count();
        (*out)(i) = element(i);
        fix_runs(inputs);
        if (needs_schedule()) {
            schedules::schedule_fixed_run(*out, count, lane_type, this->knobs(),
                                          this->get_target());
            this->prefetch(*out);
        }
    }

    Input *x = nullptr;
    Output *out = nullptr;

private:
    FixedGenerator() = default;
    friend Derived;
};

class Shuffle : public FixedGenerator<Shuffle> {
public:
    GeneratorParam<int> axis{"axis", 1};
    GeneratorParam<int> groups{"groups", 0};
    GeneratorParam<int> group_size{"group_size", 0};
    GeneratorParam<bool> backward{"backward", false};

    void configure() {
        choice(type,
               {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"});
        bits_ = std::stoi(type.value().substr(type.value().find_first_of("1368")));
        folded_ = geometry().around({axis});
        // The CPU's schedule copies runs as bytes.
        word_bits_ = folded_.inner == 1 || get_target().has_gpu_feature() ? bits_ : 8;
        const Type word = UInt(word_bits_);
        x = declare_input("x", word, 4);
        out = declare_output(word, 4);
    }

    void generate() {
        const int given = groups != 0 ? groups.value() : group_size.value();
        _halide_user_assert((groups != 0) != (group_size != 0) && given > 0 &&
                            folded_.axis % given == 0)
            << "exactly one of groups and group_size must be given, and divide the " << folded_.axis
            << " channels";
        const int group_count = (groups != 0) != backward ? given : folded_.axis / given;
        const int members = folded_.axis / group_count;
        const int run = folded_.inner * (bits_ / word_bits_);
        algorithms::Shuffle shuffle = algorithms::shuffle(*x);
        *out = shuffle.out;
        fix_dense(*x, {run, members, group_count, folded_.outer});
        fix_dense(*out, {run, group_count, members, folded_.outer});
        if (!needs_schedule()) {
            return;
        }
        if (folded_.inner == 1) {
            schedules::schedule_shuffle_lanes(shuffle, Halide::ImageParam(*x), knobs(),
                                              get_target());
        } else {
            schedules::schedule_shuffle_runs(shuffle, knobs(), get_target());
        }
        prefetch(*out);
    }

private:
    int bits_ = 0;
    int word_bits_ = 0;
    fixed::Folded folded_{};
};

class Pow : public FixedGenerator<Pow> {
public:
    // Correct rounding takes a second pass, which only the library has.
    GeneratorParam<std::string> accuracy{"accuracy", "default"};
    GeneratorParam<std::string> exponent{"exponent", ""};

    void configure() {
        x = declare_input("x", storage_type(format()), 1);
        y_ = exponent.value().empty() ? declare_input("y", storage_type(format()), 1) : nullptr;
        out = declare_output(storage_type(format()), 1);
    }

    void generate() {
        using algorithms::Accuracy;
        const Halide::Target machine = get_target();
        const Type lane_type = arithmetic_type(format());
        const bool fast = choice(accuracy, {"default", "fast"}) == 1 && format() == Format::kF32;
        const std::vector inputs = y_ != nullptr ? std::vector{x, y_} : std::vector{x};
        const std::optional<double> y =
            y_ != nullptr ? std::nullopt : std::optional(known_exponent());
        const auto element = [&](const Var &i) {
            return fixed::pow_element(machine,
                                      {format(), fast ? Accuracy::kFast : Accuracy::kDefault},
                                      (*x)(i), y ? stored(*y) : Expr((*y_)(i)), y);
        };
        const int count = geometry().count();
        const Var i("i");
        // An autoscheduler cannot leave a stage out of some tiles, so it gets the plain definition.
        if (using_autoscheduler() || count < fixed::Pow::kColumns ||
            !element(i).general.defined()) {
            return map(inputs, lane_type, [&](const Var &at) { return element(at).whole(); });
        }
        fixed::Pow pow = fixed::pow(count, i, element(i));
        *out = pow.out;
        fix_runs(inputs);
        schedules::schedule_fixed_pow(pow, lane_type, knobs(), machine);
        prefetch(*x, *inputs.back(), *out);
    }

private:
    [[nodiscard]] double known_exponent() const {
        double value = 0;
        std::istringstream stream(exponent.value());
        _halide_user_assert(stream >> value && stream.eof())
            << "exponent is '" << exponent.value() << "', but must be a number";
        return fixed::rounded_to(format(), value);
    }

    [[nodiscard]] Expr stored(double value) const {
        return storage_type(format()).is_float()
                   ? Halide::Internal::make_const(storage_type(format()), value)
                   : narrow(get_target(), format(), algorithms::f64_to_f32_odd(Expr(value)));
    }

    Input *y_ = nullptr;
};

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::Shuffle, shuffle)
HALIDE_REGISTER_GENERATOR(sylvite::generators::Pow, pow)
