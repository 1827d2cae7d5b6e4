// The rows of earlier releases that have other names now. A profile's entry for one of them holds
// for its successors. Entries are only ever added here.
#include "generators/compile/profile.h"

namespace sylvite::compile {

bool is_successor(const std::string &, const std::string &, const std::string &) { return false; }

}  // namespace sylvite::compile
