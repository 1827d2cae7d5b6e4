// Shuffle of channel-blocked layouts, in which a group may start anywhere in a block.
#pragma once

#include "core/call.h"
#include "core/problems.h"

namespace sylvite::internal {

void shuffle_blocked(Call &call, const ShuffleProblem &problem);

}  // namespace sylvite::internal
