// The many-way partition, in place and on any number of threads.
#pragma once

#include <vector>

#include "coo/job.h"
#include "coo/team.h"

namespace sylvite::internal::coo {

// Moves the entries of `range` into buckets, each wholly before the next, and returns the buckets.
// `workspaces` has one for each member of the team. Everything is allocated before an entry moves,
// so an exception leaves the range as it was.
std::vector<Range> partition(const Job &job, Range range, const Team &team,
                             const Workspace *workspaces);

}  // namespace sylvite::internal::coo
