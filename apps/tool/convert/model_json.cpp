#include "convert/model_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "dense/foreign_formats.h"
#include "io/file_error.h"
#include "io/input_file.h"

namespace sylvite::tool {
namespace {

using nlohmann::json;

constexpr uint64_t kLargestFile = 50'000'000;
constexpr int kDeepest = 100;  // Writing JSON recurses.
constexpr const char *kQuantization = "quantization_config";
constexpr const char *kWeightMap = "weight_map";

// Python writes NaN, Infinity and -Infinity into configs (Mamba's has one), and JSON has none of
// them. They pass through the parser as strings that start with this, which stands for a NUL.
constexpr std::string_view kMark = "\"\\u0000";

std::string quote_non_finite(const std::string &text) {
    std::string quoted;
    quoted.reserve(text.size());
    bool in_string = false;
    for (size_t i = 0; i < text.size();) {
        size_t length = in_string && text[i] == '\\' ? 2 : 1;
        in_string = in_string != (text[i] == '"');
        for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
            if (!in_string && text.compare(i, word.size(), word) == 0) {
                length = word.size();
            }
        }
        const std::string_view piece = std::string_view(text).substr(i, length);
        quoted += length > 2 ? fmt::format("{}{}\"", kMark, piece) : piece;
        i += length;
    }
    return quoted;
}

std::string unquote_non_finite(std::string text) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        const std::string quoted = fmt::format("{}{}\"", kMark, word);
        for (size_t at = 0; (at = text.find(quoted, at)) != std::string::npos;) {
            text.replace(at, quoted.size(), word);
        }
    }
    return text;
}

std::string read_text(const std::string &path) {
    const InputFile file(path);
    if (file.size() > kLargestFile) {
        throw FileError(
            path, fmt::format("it has {} bytes, but the limit is {}", file.size(), kLargestFile));
    }
    return file.head(kLargestFile);
}

json parse_object(const std::string &path, const std::string &text,
                  const json::parser_callback_t &keep = nullptr) {
    json parsed;
    try {
        parsed = json::parse(text, [&](int depth, json::parse_event_t event, json &value) {
            if (depth > kDeepest) {
                throw FileError(path, fmt::format("it nests more than {} deep", kDeepest));
            }
            return !keep || keep(depth, event, value);
        });
    } catch (const json::exception &error) {
        refuse_foreign_format(path, text);
        if (text.find('\0') < 4) {
            throw FileError(path, "byte 0", "this is UTF-16 or UTF-32; save it as UTF-8");
        }
        const std::string_view message = error.what();  // After the exception's id in brackets.
        throw FileError(path, "not valid JSON",
                        fmt::format("{:.200}", message.substr(message.find(' ') + 1)));
    }
    if (!parsed.is_object()) {
        throw FileError(path, "expected a JSON object");
    }
    return parsed;
}

json parse_config(const std::string &path) {
    return parse_object(path, quote_non_finite(read_text(path)));
}

// Null if `object` is no object or lacks the key.
const json &member(const json &object, const char *key) {
    static const json kNull;
    const auto found = object.find(key);
    return found == object.end() ? kNull : *found;
}

std::string text_or(const json &value, const char *otherwise) {
    return value.is_string() ? value.get<std::string>() : otherwise;
}

// Also in the configs of a model's parts. Returns whether this one names a type.
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
bool set_dtype(json &config, const char *name) {
    static const std::set<std::string> floats = {"float16", "bfloat16", "float32", "float64"};
    bool named = false;
    for (auto &&item : config.items()) {
        json &value = item.value();
        if (item.key() == "dtype" || item.key() == "torch_dtype") {
            if (floats.count(text_or(value, "")) != 0) {
                value = name;
                named = true;
            }
        } else if (value.is_object() && item.key() != kQuantization) {
            set_dtype(value, name);
        }
    }
    return named;
}

// Adds to those that are listed. A head that is tied to the embedding is in no checkpoint.
void list_unquantized(json &quantization, const Plan &plan) {
    const std::vector<std::string> modules = plan.unquantized_modules();
    std::set<std::string> names(modules.begin(), modules.end());
    names.insert("lm_head");
    for (const json &listed : member(quantization, "modules_to_not_convert")) {
        names.insert(text_or(listed, "lm_head"));
    }
    quantization["modules_to_not_convert"] = names;
}

bool leaves_fp8(const Plan &plan) {
    return std::any_of(plan.steps().begin(), plan.steps().end(), [](const Step &step) {
        return step.action == Action::kCopy && step.tensor->float_type() == SYLVITE_F8_E4M3FN;
    });
}

}  // namespace

ModelFacts read_config(const std::string &path) {
    const json config = parse_config(path);
    ModelFacts facts;
    facts.model_type = text_or(member(config, "model_type"), "");
    if (const json &size = member(config, "vocab_size"); size.is_number_unsigned()) {
        facts.vocabulary = size.get<uint64_t>();
    }
    const json &quantization = member(config, kQuantization);
    if (!quantization.is_null()) {
        facts.quantization = text_or(member(quantization, "quant_method"), "an unnamed method");
    }
    if (const json &block = member(quantization, "weight_block_size"); !block.is_null()) {
        const auto is_side = [](const json &side) {
            return side.is_number_unsigned() && side.get<int64_t>() > 0;
        };
        if (!block.is_array() || block.size() != 2 || !is_side(block[0]) || !is_side(block[1])) {
            throw FileError(path, "weight_block_size", "must be two positive whole numbers");
        }
        facts.block = block.get<Block>();
    }
    return facts;
}

std::string updated_config(const std::string &path, const Plan &plan, sylvite_dtype to) {
    static const std::map<sylvite_dtype, const char *> names = {{SYLVITE_F16, "float16"},
                                                                {SYLVITE_BF16, "bfloat16"},
                                                                {SYLVITE_F32, "float32"},
                                                                {SYLVITE_F64, "float64"}};
    json config = parse_config(path);
    // No model computes in an 8-bit type. Every version of transformers reads the older key.
    if (names.count(to) != 0 && !set_dtype(config, names.at(to))) {
        config[config.contains("dtype") ? "dtype" : "torch_dtype"] = names.at(to);
    }
    if (to == kScaledFp8) {
        config[kQuantization] = {{"quant_method", "fp8"},
                                 {"fmt", "e4m3"},
                                 {"activation_scheme", "dynamic"},
                                 {"weight_block_size", plan.block()}};
        list_unquantized(config[kQuantization], plan);
    } else if (plan.has(Action::kDequantize) && !leaves_fp8(plan)) {
        config.erase(kQuantization);
    } else if (plan.has(Action::kDequantize) && member(config, kQuantization).is_object()) {
        list_unquantized(config[kQuantization], plan);
    }
    return unquote_non_finite(config.dump(2)) + "\n";
}

std::string read_index(const std::string &path,
                       const std::function<void(const std::string &, const std::string &)> &visit) {
    using Event = json::parse_event_t;
    bool in_map = false;
    std::string tensor;
    size_t entries = 0;
    json rest = parse_object(path, read_text(path), [&](int depth, Event event, json &value) {
        if (depth == 1 && event == Event::key) {
            in_map = value == kWeightMap;
        }
        if (!in_map || depth != 2) {
            return true;
        }
        if (event == Event::key) {
            tensor = value.get<std::string>();
        } else if (value.is_string()) {
            visit(tensor, value.get<std::string>());
            ++entries;
        } else {
            throw FileError(path, kWeightMap, "must map tensors' names to files' names");
        }
        return false;
    });
    if (entries == 0 || !member(rest, kWeightMap).is_object()) {
        throw FileError(path, kWeightMap, "must map tensors' names to files' names");
    }
    if (!member(rest, "metadata").is_object() && !member(rest, "metadata").is_null()) {
        throw FileError(path, "metadata", "expected a JSON object");
    }
    rest.erase(kWeightMap);
    return rest.dump();
}

void write_index(const std::string &rest, const Plan &plan, OutputFile &file) {
    uint64_t total = 0;
    for (const Step &step : plan.steps()) {
        for (const StoredTensor &result : plan.results(step)) {
            total += result.size;
        }
    }
    json index = json::parse(rest);
    index["metadata"]["total_size"] = total;
    std::string text = index.dump(2);
    text.resize(text.rfind('\n'));  // Reopens the object.
    file.write(text + ",\n  \"weight_map\": {");
    const char *separator = "";
    for (const Step &step : plan.steps()) {
        for (const StoredTensor &result : plan.results(step)) {
            file.write(fmt::format("{}\n    {}: {}", separator, json_string(result.name),
                                   json_string(step.shard->name)));
            separator = ",";
        }
    }
    file.write("\n  }\n}\n");
}

}  // namespace sylvite::tool
