// The records through which the runner's copy of the library reaches its kernels, settings and
// shaders. A candidate is a shared object with records of the same names.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "families/operation.h"

namespace sylvite::tune {

// The candidates' records, by symbol.
using Replacements = std::map<std::string, void *>;

// `paths` are separated by colons, and later ones win. "-" names none.
Replacements load_candidates(const std::string &paths, Replacements earlier = {});

// The library then runs these, and its own records otherwise.
void install(const Replacements &replacements);

// The kernels and shaders that `work` runs, by symbol. It is run once for each, and once more.
std::set<std::string> symbols_used_by(const std::function<void()> &work);

bool is_setting(const std::string &symbol);

// Of the library being tuned.
std::vector<const sylvitek_operation *> all_operations();

// Throws if it does not load.
void *open_library(const std::string &path);

}  // namespace sylvite::tune
