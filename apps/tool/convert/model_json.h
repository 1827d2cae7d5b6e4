// The two JSON files of a model's folder that speak of its tensors.
#pragma once

#include <functional>
#include <string>

#include "convert/plan.h"
#include "io/output_file.h"

namespace sylvite::tool {

ModelFacts read_config(const std::string &path);

// The text of the config.json at `path`, as it must be once the plan is carried out.
std::string updated_config(const std::string &path, const Plan &plan, sylvite_dtype to);

// Calls `visit` with each tensor's name and its shard's, and returns the rest of the index as JSON.
// The largest models have over 100,000 tensors, so the map is never held whole.
std::string read_index(const std::string &path,
                       const std::function<void(const std::string &, const std::string &)> &visit);

// The index of the plan's results. `rest` is from read_index().
void write_index(const std::string &rest, const Plan &plan, OutputFile &file);

}  // namespace sylvite::tool
