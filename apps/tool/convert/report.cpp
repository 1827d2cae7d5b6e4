#include "convert/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <vector>

#include "io/printable.h"

namespace sylvite::tool {
namespace {

constexpr size_t kTensorsShown = 5;

// In the order of Action.
constexpr std::array kOutcomes = {"kept", "converted", "quantised", "dequantised", "dropped"};

std::string size_text(uint64_t bytes) {
    constexpr std::array kUnits = {"kB", "MB", "GB", "TB"};
    auto size = static_cast<double>(bytes) / 1000;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < kUnits.size(); ++unit) {
        size /= 1000;
    }
    return fmt::format("{:.2f} {}", size, kUnits.at(unit));
}

std::string counts(const Plan &plan) {
    std::array<size_t, kOutcomes.size()> counts{};
    for (const Step &step : plan.steps()) {
        ++counts.at(static_cast<size_t>(step.action));
    }
    std::string text;
    for (const Action action : {Action::kConvert, Action::kQuantize, Action::kDequantize}) {
        const auto index = static_cast<size_t>(action);
        if (counts.at(index) != 0) {
            text += fmt::format("{} {}, ", counts.at(index), kOutcomes.at(index));
        }
    }
    return text + fmt::format("{} kept", counts[0]);
}

std::string largest_losses(const Plan &plan) {
    std::vector<const Step *> losers;
    for (const Step &step : plan.steps()) {
        if (step.loss.largest_error != 0 || step.loss.overflows != 0) {
            losers.push_back(&step);
        }
    }
    if (losers.empty()) {
        return "Nothing was lost.\n";
    }
    const auto rank = [](const Step *step) {
        return std::make_tuple(step->loss.overflows != 0, step->loss.relative_error());
    };
    std::stable_sort(losers.begin(), losers.end(),
                     [&](const Step *a, const Step *b) { return rank(a) > rank(b); });
    losers.resize(std::min(losers.size(), kTensorsShown));
    std::string text = "relative error  largest error  overflows  underflows  tensor\n";
    for (const Step *step : losers) {
        const Loss &loss = step->loss;
        text += fmt::format("{:>14.2e} {:>14.2e} {:>10} {:>11}  {}\n", loss.relative_error(),
                            loss.largest_error, loss.overflows, loss.underflows,
                            printable(step->tensor->name));
    }
    return text;
}

// Where it has no GPU for FP8, transformers takes a block's size to be the matrix's over the
// scales'. That is wrong when the last block is partial, unless it is the only one.
std::string note_on_partial_blocks(const Plan &plan) {
    const auto has_partial_block = [&](const Step &step) {
        const auto is_ragged = [&](size_t axis) {
            const auto side = static_cast<uint64_t>(plan.block().at(axis));
            return step.tensor->shape[axis] > side && step.tensor->shape[axis] % side != 0;
        };
        return step.action == Action::kQuantize && (is_ragged(0) || is_ragged(1));
    };
    const auto count = std::count_if(plan.steps().begin(), plan.steps().end(), has_partial_block);
    if (count == 0) {
        return "";
    }
    return fmt::format("{} matrices end in partial blocks, which transformers reads rightly only "
                       "on a GPU with FP8.\nFor others, choose a --block that divides them.\n",
                       count);
}

// JSON has no infinity.
std::string json_number(double value) {
    return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

// To the digits that sums in f32, added in any order, leave.
std::string json_estimate(double value) {
    return std::isfinite(value) ? fmt::format("{:.7g}", value) : "null";
}

}  // namespace

std::string summary(const Plan &plan, const FileSizes &sizes) {
    return fmt::format("{} -> {}; tensors: {}\n", size_text(sizes.before), size_text(sizes.after),
                       counts(plan)) +
           largest_losses(plan) + note_on_partial_blocks(plan);
}

void write_report(const Plan &plan, const FileSizes &sizes, OutputFile &file) {
    file.write(fmt::format("{{\n  \"input_bytes\": {},\n  \"output_bytes\": {},\n  \"tensors\": {{",
                           sizes.before, sizes.after));
    const char *separator = "";
    for (const Step &step : plan.steps()) {
        const std::vector<StoredTensor> results = plan.results(step);
        const Loss &loss = step.loss;
        file.write(fmt::format(
            "{}\n    {}: {{\"outcome\": \"{}\", \"from\": {}, \"to\": {}, \"max_error\": {}, "
            "\"rms_error\": {}, \"relative_error\": {}, \"overflows\": {}, \"underflows\": {}}}",
            separator, json_string(step.tensor->name),
            kOutcomes.at(static_cast<size_t>(step.action)), json_string(step.tensor->dtype),
            results.empty() ? "null" : json_string(results[0].dtype),
            json_number(loss.largest_error), json_estimate(loss.rms_error()),
            json_estimate(loss.relative_error()), loss.overflows, loss.underflows));
        separator = ",";
    }
    file.write("\n  }\n}\n");
}

}  // namespace sylvite::tool
