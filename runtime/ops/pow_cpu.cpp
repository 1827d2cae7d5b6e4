// Hands pow's operands to its kernels as dense runs of the result's type, by way of the map family.
#include <algorithm>
#include <optional>

#include "families/stage.h"
#include "ops/pow.h"
#include "ops/pow_kernels.h"

namespace sylvite::internal {
namespace {

// Shorter rows are copied together: each run costs a kernel's start and a padded end.
constexpr int64_t kShortestRun = 256;
// Too few to share among threads, whatever the kernel.
constexpr int64_t kFewElements = 1024;

// What staging converts an operand of type `from` to. It has no way straight to 16 bits.
sylvite_dtype staged_type(sylvite_dtype from, sylvite_dtype wanted) {
    return from != wanted && dtype_info(wanted).size == 2 && from != SYLVITE_F64 ? SYLVITE_F32
                                                                                 : wanted;
}

// The value, in type `wanted`, of a tensor whose elements are all one in memory.
std::optional<double> one_value(const Call &call, const Tensor &tensor, sylvite_dtype wanted) {
    if (tensor.end_offset() - tensor.lowest_offset() != tensor.element_size()) {
        return std::nullopt;
    }
    if (tensor.dtype() == wanted) {
        return load_number(tensor.data(), wanted);
    }
    const sylvite_dtype real = wanted == SYLVITE_F64 || tensor.dtype() == SYLVITE_F64
                                   ? sylvite_dtype{SYLVITE_F64}
                                   : sylvite_dtype{SYLVITE_F32};
    alignas(double) std::array<char, sizeof(double)> element{};
    if (tensor.dtype() == real) {
        std::copy_n(tensor.data(), tensor.element_size(), element.data());
    } else {
        convert_panel(call, {element.data(), 0}, real, {tensor.data(), 0}, tensor.dtype(), 1, 1);
    }
    store_float(load_float(element.data(), real), element.data(), wanted);
    return load_float(element.data(), wanted);
}

// The operands that are not one value, then the output. The first is x and the last y, if at all.
class Runs {
public:
    Runs(Call &call, const DensePower &power, const Tensor &out)
        : call_(call), power_(power), out_(out) {}

    void add_input(const Tensor &tensor, sylvite_dtype wanted) {
        is_direct_ &=
            tensor.dtype() == wanted && tensor.count() == out_.count() && tensor.is_row_major();
        add(tensor, staged_type(tensor.dtype(), wanted));
        narrows_[ports_.size() - 1] = staged_type(tensor.dtype(), wanted) != wanted;
    }

    void run() {
        const int inputs = ports_.size();
        if (is_direct_ && out_.is_row_major() && out_.count() <= kFewElements) {
            return power_(tensors_[0]->data(), tensors_[inputs - 1]->data(), out_.data(),
                          out_.count());
        }
        add(out_, out_.dtype());
        Origins origins;
        Loops loops;
        for (int axis = out_.rank() - 1; axis >= 0; --axis) {
            loops.push_back({out_.extent(axis), {}});
        }
        for (int slot = 0; slot <= inputs; ++slot) {
            const Tensor &tensor = *tensors_[slot];
            origins.data[slot] = tensor.data();
            origins.types[slot] = tensor.dtype();
            for (int level = 0; level < tensor.rank(); ++level) {
                loops[level].stride[slot] = tensor.byte_stride(tensor.rank() - 1 - level);
            }
        }
        sylvitek_stage stage{};
        stage.inputs = inputs;
        stage.outputs = 1;
        stage.ports = ports_.begin();
        const auto visit = [&](const Piece &piece) { run_piece(piece, inputs); };
        map_by_hand(call_, stage, origins, loops, power_.cost(), {visit, kShortestRun});
    }

private:
    void add(const Tensor &tensor, sylvite_dtype type) {
        tensors_[ports_.size()] = &tensor;
        ports_.push_back({static_cast<uint8_t>(ports_.size()), static_cast<uint8_t>(type),
                          SYLVITEK_ELEMENT, 0, 0});
    }

    void run_piece(const Piece &piece, int inputs) const {
        constexpr int64_t kNarrowed = 2048;
        alignas(64) std::array<std::array<uint16_t, kNarrowed>, 2> narrowed;
        const int64_t width = piece.area.inner.size();
        const int64_t step = narrows_[0] || narrows_[1] ? kNarrowed : width;
        for (int64_t row = 0; row < piece.area.outer.size(); ++row) {
            for (int64_t start = 0; start < width; start += step) {
                const int64_t count = std::min(step, width - start);
                std::array<char *, 3> at{};
                for (int port = 0; port <= inputs; ++port) {
                    const Panel &panel = piece.panels[port];
                    at[port] = panel.data +
                               (((row * panel.pitch) + start) * dtype_info(ports_[port].type).size);
                    if (port < inputs && narrows_[port]) {
                        char *to = reinterpret_cast<char *>(narrowed[port].data());
                        convert_panel(call_, {to, 0}, out_.dtype(), {at[port], 0}, SYLVITE_F32,
                                      count, 1);
                        at[port] = to;
                    }
                }
                power_(at[0], at[inputs - 1], at[inputs], count);
            }
        }
    }

    Call &call_;
    const DensePower &power_;
    const Tensor &out_;
    FixedVector<sylvitek_port, 3> ports_;
    std::array<const Tensor *, 3> tensors_{};
    std::array<bool, 2> narrows_{};
    bool is_direct_ = true;
};

}  // namespace

void pow_on_cpu(Call &call, const PowProblem &problem) {
    const auto &[x, y, out, function, accuracy] = problem;
    const sylvite_dtype dtype = out.dtype();
    const sylvite_dtype y_type = takes_integer(function) ? sylvite_dtype{SYLVITE_I32} : dtype;
    const std::optional<double> exponent = one_value(call, y, y_type);
    const std::optional<double> base = exponent ? std::nullopt : one_value(call, x, dtype);
    const DensePower power(call,
                           {function, dtype, accuracy, out.count(), base, exponent, y.rank() == 0});
    Runs runs(call, power, out);
    if (!base) {
        runs.add_input(x, dtype);
    }
    if (!exponent) {
        runs.add_input(y, y_type);
    }
    runs.run();
}

}  // namespace sylvite::internal
