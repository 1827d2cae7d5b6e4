#include "convert/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "convert/glob.h"
#include "io/file_error.h"

namespace sylvite::tool {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view text, Words words) {
    return std::find(words.begin(), words.end(), text) != words.end();
}

bool contains_any(std::string_view text, Words words) {
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
        return text.find(word) != std::string_view::npos;
    });
}

// Of "a.b.c": "c" and "a.b".
std::string_view leaf_of(std::string_view name) { return name.substr(name.rfind('.') + 1); }
std::string_view module_of(std::string_view name) {
    const size_t dot = name.rfind('.');
    return name.substr(0, dot == std::string_view::npos ? 0 : dot);
}

bool matches(const std::string &glob, const Step &step) {
    return glob == step.name() || matches_glob(glob, step.name());
}

bool is_kept(const Step &step, const ConvertArguments &arguments) {
    return std::any_of(arguments.keep.begin(), arguments.keep.end(),
                       [&](const std::string &glob) { return matches(glob, step); });
}

bool is_wide_float(const StoredTensor &tensor) {
    return sylvite_dtype_size(tensor.float_type()) >= 2;
}

// A checkpoint does not say which modules are linear layers, so this goes by the names that
// transformers' models use for those that are not, or that its FP8 leaves in full precision.
bool is_linear_matrix(const StoredTensor &tensor, const ModelFacts &facts) {
    if (tensor.shape.size() != 2 || tensor.size == 0 || leaf_of(tensor.name) != "weight") {
        return false;
    }
    const std::string_view module = module_of(tensor.name);
    const std::string_view own = leaf_of(module);
    const bool in_layer = module.find_first_of("0123456789") != std::string_view::npos;
    const bool listed = !own.empty() && own.find_first_not_of("0123456789") == std::string::npos;
    const bool embedding =
        contains_any(listed ? leaf_of(module_of(module)) : own,
                     {"embed", "_emb", "emb_", "codebook", "relative_attention_bias"}) ||
        is_one_of(own, {"emb", "wte", "wpe", "shared"});
    const bool head = contains_any(module, {"lm_head"}) ||
                      (!in_layer && (tensor.shape[0] == facts.vocabulary ||
                                     is_one_of(own, {"output", "output_layer", "head", "proj_out",
                                                     "decoder", "classifier", "score"})));
    const bool router =
        is_one_of(own, {"gate", "shared_expert_gate"}) || contains_any(module, {"router"});
    // GPT-2's Conv1D is no linear layer, and T5's last projection overflows in fewer bits.
    const bool exempt = (is_one_of(facts.model_type, {"gpt2", "openai-gpt", "imagegpt"}) &&
                         is_one_of(own, {"c_attn", "c_fc", "c_proj", "q_attn"})) ||
                        (own == "wo" && leaf_of(module_of(module)) == "DenseReluDense");
    return !(embedding || head || router || exempt || contains_any(own, {"norm", "Norm"}));
}

FileError error_at(const Step &step, const std::string &cause) {
    return {step.shard->path, step.tensor->place(), cause};
}

void check_quantization(const std::string &path, const ModelFacts &facts,
                        const ConvertArguments &arguments) {
    if (arguments.to == kScaledFp8 && !facts.quantization.empty()) {
        throw FileError(
            path, fmt::format("the model is already quantised ({:.100})", facts.quantization));
    }
    if (arguments.dequantize && !facts.quantization.empty() && facts.quantization != "fp8") {
        throw FileError(path, fmt::format("--dequantize reads fp8, but the model is quantised "
                                          "with {:.100}",
                                          facts.quantization));
    }
}

}  // namespace

Plan::Plan(const std::vector<Shard> &shards) {
    size_t count = 0;
    for (const Shard &shard : shards) {
        count += shard.header.tensors.size();
    }
    steps_.reserve(count);
    for (const Shard &shard : shards) {
        for (const StoredTensor &tensor : shard.header.tensors) {
            steps_.push_back({&shard, &tensor});
        }
    }
    std::sort(steps_.begin(), steps_.end(),
              [](const Step &a, const Step &b) { return a.name() < b.name(); });
    const auto twin =
        std::adjacent_find(steps_.begin(), steps_.end(),
                           [](const Step &a, const Step &b) { return a.name() == b.name(); });
    if (twin != steps_.end()) {
        throw error_at(twin[0], twin[0].shard == twin[1].shard
                                    ? "it is named twice"
                                    : "it is also in " + twin[1].shard->name);
    }
}

Step *Plan::find(std::string_view name) {
    const auto found =
        std::lower_bound(steps_.begin(), steps_.end(), name,
                         [](const Step &step, std::string_view key) { return step.name() < key; });
    return found != steps_.end() && found->name() == name ? &*found : nullptr;
}

bool Plan::has(Action action) const {
    return std::any_of(steps_.begin(), steps_.end(),
                       [&](const Step &step) { return step.action == action; });
}

// Some names tell by themselves, which serves a shard that is converted alone. Others, such as
// "scales", count only beside or below a tensor that is quantised.
bool Plan::is_scale(std::string_view name) {
    const std::string_view leaf = leaf_of(name);
    if (contains_any(leaf, {kScalesSuffix, "weight_scale", "global_scale"}) ||
        is_one_of(leaf, {"input_scale", "activation_scale", "k_scale", "v_scale", "kv_scale"})) {
        return true;
    }
    if (!contains_any(leaf, {"scale", "zero", "absmax", "quant_map", "biases", "SCB"})) {
        return false;
    }
    const std::string module(module_of(name));
    const std::string sibling(name.substr(0, name.size() - leaf.size()));
    const std::string stem(name.substr(0, name.rfind("_scale")));
    for (const std::string &candidate :
         {module, stem, sibling + "weight", sibling + "qweight", sibling + "weight_packed"}) {
        const Step *other = find(candidate);
        if (other != nullptr && !is_wide_float(*other->tensor)) {
            return true;
        }
    }
    return false;
}

std::vector<uint64_t> Plan::grid_of(const StoredTensor &matrix) const {
    std::vector<uint64_t> grid = matrix.shape;
    for (size_t axis = 0; axis < 2; ++axis) {
        uint64_t &extent = grid[grid.size() - 2 + axis];
        extent = (extent / block_[axis]) + (extent % block_[axis] != 0 ? 1 : 0);
    }
    return grid;
}

void Plan::plan_quantizing(Step &step) {
    if (find(step.tensor->name + std::string(kScalesSuffix)) != nullptr) {
        throw error_at(step, "it is not quantised, but already has scales");
    }
    step.action = Action::kQuantize;
    step.to = SYLVITE_F8_E4M3FN;
}

void Plan::plan_dequantizing(Step &step, const ConvertArguments &arguments) {
    const std::string name = step.tensor->name + std::string(kScalesSuffix);
    Step *scales = find(name);
    if (scales == nullptr) {
        throw error_at(step, fmt::format("--dequantize finds no '{:.200}'", name));
    }
    if (is_kept(*scales, arguments)) {
        return;
    }
    if (step.tensor->float_type() != SYLVITE_F8_E4M3FN || step.tensor->shape.size() < 2) {
        throw error_at(step, "--dequantize reads only matrices of F8_E4M3");
    }
    if (!is_wide_float(*scales->tensor)) {
        throw error_at(*scales,
                       fmt::format("scales must be floats, not {:.100}", scales->tensor->dtype));
    }
    // A rank of 0 is one scale for the whole tensor.
    const std::vector<uint64_t> grid = grid_of(*step.tensor);
    if (!scales->tensor->shape.empty() && scales->tensor->shape != grid) {
        throw error_at(*scales,
                       fmt::format("its shape is ({:.200}), but blocks of {}x{} need ({:.200}); "
                                   "--block gives another size",
                                   fmt::to_string(fmt::join(scales->tensor->shape, ", ")),
                                   block_[0], block_[1], fmt::to_string(fmt::join(grid, ", "))));
    }
    step.action = Action::kDequantize;
    step.to = arguments.to;
    step.scales = scales;
    scales->action = Action::kDrop;
}

void Plan::decide(const std::string &path, const ModelFacts &facts,
                  const ConvertArguments &arguments) {
    check_quantization(path, facts, arguments);
    for (const std::string &glob : arguments.keep) {
        if (std::none_of(steps_.begin(), steps_.end(),
                         [&](const Step &step) { return matches(glob, step); })) {
            throw FileError(path, fmt::format("--keep '{}' matches no tensor's whole name", glob));
        }
    }
    block_ = arguments.block.value_or(facts.block.value_or(kDefaultBlock));
    if (arguments.dequantize && std::max(block_[0], block_[1]) > kLargestBlockSide) {
        throw FileError(path, fmt::format("its blocks are {}x{}, but the limit is {} each way",
                                          block_[0], block_[1], kLargestBlockSide));
    }
    uint64_t elements = 0;
    for (Step &step : steps_) {
        const StoredTensor &tensor = *step.tensor;
        step.first_index = elements;
        elements += tensor.count();
        if (step.action == Action::kDrop || is_kept(step, arguments) || is_scale(step.name())) {
            continue;
        }
        if (!is_wide_float(tensor)) {
            const bool quantized = tensor.float_type() != 0 ||
                                   find(tensor.name + std::string(kScalesSuffix)) != nullptr;
            if (arguments.dequantize && quantized) {
                plan_dequantizing(step, arguments);
            }
        } else if (arguments.to == kScaledFp8) {
            if (is_linear_matrix(tensor, facts)) {
                plan_quantizing(step);
            }
        } else if (tensor.float_type() != arguments.to) {
            step.action = Action::kConvert;
            step.to = arguments.to;
        }
    }
    if (arguments.to == kScaledFp8 && !has(Action::kQuantize)) {
        throw FileError(path, "--to fp8 finds no matrix of a linear layer to quantise");
    }
}

std::vector<StoredTensor> Plan::results(const Step &step) const {
    if (step.action == Action::kDrop) {
        return {};
    }
    std::vector<StoredTensor> results = {*step.tensor};
    if (step.action != Action::kCopy) {
        results[0].set_float_type(step.to);
    }
    if (step.action == Action::kQuantize) {
        results.push_back(
            {step.tensor->name + std::string(kScalesSuffix), "", grid_of(*step.tensor)});
        results[1].set_float_type(SYLVITE_F32);
    }
    return results;
}

std::vector<std::string> Plan::unquantized_modules() const {
    std::vector<std::string> modules;
    for (const Step &step : steps_) {
        const bool plain = step.action == Action::kDequantize ||
                           (step.action != Action::kQuantize && is_wide_float(*step.tensor));
        const std::string_view module = module_of(step.name());
        if (plain && step.tensor->shape.size() >= 2 && !module.empty() &&
            contains_any(leaf_of(step.name()), {"weight", "proj"}) &&
            !contains_any(step.name(), {kScalesSuffix}) &&
            (modules.empty() || modules.back() != module)) {
            modules.emplace_back(module);
        }
    }
    return modules;
}

}  // namespace sylvite::tool
