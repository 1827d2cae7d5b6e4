#include "workload.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace sylvite::tune {
namespace {

void check(sylvite_status status) {
    if (status != SYLVITE_OK) {
        throw Error(status, sylvite_last_error());
    }
}

int32_t word_at(const std::vector<char> &options, size_t offset) {
    int32_t value = 0;
    std::memcpy(&value, &options[offset], sizeof value);
    return value;
}

Tensor dense_view(sylvite_dtype dtype, const std::vector<int64_t> &shape, bool channels_last) {
    Tensor view =
        sylvite_view(nullptr, dtype, static_cast<int32_t>(shape.size()), shape.data(), nullptr);
    if (channels_last) {
        view.strides[1] = 1;
        std::for_each(&view.strides[2], &view.strides[view.rank],
                      [&](int64_t &step) { step *= shape[1]; });
    }
    return view;
}

}  // namespace

Workload::Workload(Description description, Rig &rig)
    : description_(std::move(description)), operation_(*description_.operation), rig_(rig),
      channels_last_(description_.choice("layout", {"row_major", "channels_last"}) == 1),
      options_(description_.options()) {
    if (channels_last_ && description_.shape.size() < 2) {
        throw std::invalid_argument("layout is channels_last, but the shape has no axis 1");
    }
    for (int i = 0; i < operation_.operand_count && operation_.operands[i].is_output == 0; ++i) {
        add_input(i);
    }
    const std::string wanted = description_.word("dtype");
    description_.require_all_consumed();
    add_outputs(wanted.empty() ? 0 : type_named("dtype", wanted));
}

void Workload::run() const {
    check(sylvitek_run(&operation_, rig_.context(), tensors_.data(), options()));
}

sylvite_dtype Workload::type_of(int operand) const {
    const sylvitek_operand &own = operation_.operands[operand];
    const sylvite_dtype lead = description_.dtype;
    if (own.type_of == SYLVITEK_ARITHMETIC_TYPE) {
        return lead == SYLVITE_F64 ? SYLVITE_F64 : SYLVITE_F32;
    }
    if (own.type_of != SYLVITEK_OWN_TYPE) {
        return type_of(own.type_of);
    }
    const bool takes_lead = operand == operation_.lead || ((own.types >> lead) & 1U) != 0;
    return takes_lead ? lead : __builtin_ctz(own.types);
}

// An axis out of range is for the operation to refuse.
std::vector<int64_t> Workload::shape_of(const sylvitek_operand &operand) const {
    const auto rank = static_cast<int32_t>(description_.shape.size());
    const int8_t which =
        operand.shape == SYLVITEK_ALONG_AXIS ? operand.axis_option : operation_.axes_option;
    if (operand.shape <= SYLVITEK_BROADCASTS || which < 0) {
        return description_.shape;
    }
    const sylvitek_option &option = operation_.options[which];
    const int32_t count = option.kind == SYLVITEK_AXES ? word_at(options_, option.count_field) : 1;
    std::vector<int64_t> shape;
    for (int32_t axis = 0; axis < rank; ++axis) {
        bool is_named = false;
        for (int32_t i = 0; i < count; ++i) {
            const int32_t named = word_at(options_, option.field + (i * sizeof(int32_t)));
            is_named = is_named || named == axis || named == axis - rank;
        }
        if (operand.shape == SYLVITEK_PER_ROW) {
            shape.push_back(is_named ? 1 : description_.shape[axis]);
        } else if (is_named) {
            shape.push_back(description_.shape[axis]);
        }
    }
    return shape;
}

// NAME=tensor, none or a number. One that lies in the options is left out unless asked for.
void Workload::add_input(int operand) {
    const sylvitek_operand &own = operation_.operands[operand];
    const std::string given = description_.word(own.name, own.field == 0 ? "tensor" : "none");
    if (given == "none") {
        return;
    }
    const sylvite_dtype type = type_of(operand);
    const bool is_number = given != "tensor";
    const std::vector<int64_t> shape = is_number ? std::vector<int64_t>() : shape_of(own);
    const bool is_whole = shape.size() == description_.shape.size();
    Operand &input =
        inputs_.emplace_back(rig_, dense_view(type, shape, channels_last_ && is_whole));
    if (is_number) {
        const double value = number_in(own.name, given);
        input.fill_randomly(0, value, value);
    } else {
        // Positive, so that powers, roots and logarithms take their usual paths.
        input.fill_randomly(inputs_.size(), 0.1, 4);
    }
    bind(operand, input);
}

void Workload::add_outputs(sylvite_dtype wanted) {
    std::array<sylvite_tensor, SYLVITEK_MOST_OPERANDS> described{};
    check(sylvitek_describe(&operation_, tensors_.data(), options(), described.data()));
    sylvite_tensor *next = described.data();
    for (int i = 0; i < operation_.operand_count; ++i) {
        const sylvitek_operand &own = operation_.operands[i];
        if (own.is_output == 0 || next++->dtype == 0) {
            continue;
        }
        Tensor view = next[-1];
        if (wanted != 0 && outputs_.empty()) {
            view.dtype = wanted;
        }
        bind(i, outputs_.emplace_back(rig_, view));
    }
}

void Workload::bind(int operand, const Operand &tensor) {
    const sylvite_tensor *view = &tensor.view();
    if (const int32_t field = operation_.operands[operand].field; field != 0) {
        std::memcpy(&options_[field], static_cast<const void *>(&view), sizeof(void *));
    } else {
        tensors_.at(operand) = view;
    }
}

std::vector<Tensor> Workload::operands() const {
    std::vector<Tensor> views;
    for (const std::list<Operand> *side : {&inputs_, &outputs_}) {
        for (const Operand &operand : *side) {
            if (operand.view().rank != 0) {
                views.push_back(operand.view());
            }
        }
    }
    return views;
}

double Workload::keep_result_of(const Work &work) {
    std::for_each(outputs_.begin(), outputs_.end(), std::mem_fn(&Operand::blank));
    const double seconds = rig_.run(work);
    kept_.clear();
    for (const Operand &output : outputs_) {
        kept_.push_back(output.contents());
    }
    return seconds;
}

Agreement Workload::compare_result_of(const Work &work) {
    std::for_each(outputs_.begin(), outputs_.end(), std::mem_fn(&Operand::blank));
    rig_.run(work);
    Agreement worst = Agreement::kSameBits;
    auto kept = kept_.begin();
    for (const Operand &output : outputs_) {
        worst = std::max(worst, output.compare(*kept++));
    }
    kept_.clear();
    return worst;
}

}  // namespace sylvite::tune
