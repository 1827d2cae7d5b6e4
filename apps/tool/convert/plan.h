// What becomes of each tensor of a model. It is decided from names, types and shapes alone, over
// all shards at once, before anything is written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convert/convert.h"
#include "convert/loss.h"
#include "convert/safetensors_header.h"

namespace sylvite::tool {

struct Shard {
    std::string path;
    std::string name;  // Within the model's folder.
    SafetensorsHeader header;
};

// What a model's config.json says, if it has one.
struct ModelFacts {
    std::string model_type;
    uint64_t vocabulary = 0;
    std::string quantization;  // The method, or "" for none.
    std::optional<Block> block;
};

enum class Action : uint8_t {
    kCopy,
    kConvert,
    kQuantize,  // Also writes the tensor's scales.
    kDequantize,
    kDrop  // The scales of a tensor that is dequantised.
};

struct Step {
    [[nodiscard]] std::string_view name() const { return tensor->name; }

    const Shard *shard = nullptr;
    const StoredTensor *tensor = nullptr;
    Action action = Action::kCopy;
    sylvite_dtype to = 0;          // Unless it is copied or dropped.
    const Step *scales = nullptr;  // For kDequantize.
    uint64_t first_index = 0;      // Among the model's elements, for stochastic rounding.
    Loss loss{};                   // Filled in as the tensor is written.
};

// Follows the name of a quantised tensor in the name of its scales.
inline constexpr std::string_view kScalesSuffix = "_scale_inv";

class Plan {
public:
    // Throws FileError for a name in two shards. `shards` must outlive the plan.
    explicit Plan(const std::vector<Shard> &shards);
    Plan(const Plan &) = delete;
    Plan &operator=(const Plan &) = delete;

    // `path` names the model in errors.
    void decide(const std::string &path, const ModelFacts &facts,
                const ConvertArguments &arguments);

    // In the order of their names.
    [[nodiscard]] std::vector<Step> &steps() { return steps_; }
    [[nodiscard]] const std::vector<Step> &steps() const { return steps_; }
    [[nodiscard]] Step *find(std::string_view name);
    [[nodiscard]] bool has(Action action) const;
    [[nodiscard]] const Block &block() const { return block_; }

    // What stands for the step's tensor in the output: nothing, one tensor, or one and its scales.
    [[nodiscard]] std::vector<StoredTensor> results(const Step &step) const;

    // The modules with matrices that the output holds as plain floats.
    [[nodiscard]] std::vector<std::string> unquantized_modules() const;

private:
    [[nodiscard]] bool is_scale(std::string_view name);
    [[nodiscard]] std::vector<uint64_t> grid_of(const StoredTensor &matrix) const;
    void plan_quantizing(Step &step);
    void plan_dequantizing(Step &step, const ConvertArguments &arguments);

    std::vector<Step> steps_;
    Block block_ = kDefaultBlock;
};

}  // namespace sylvite::tool
