#include "io/progress.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "platform/system.h"

namespace sylvite::tool {
namespace {

using namespace std::chrono_literals;

const auto first_draw = std::chrono::steady_clock::now() + 500ms;
constexpr const char *kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string label, uint64_t total)
    : label_(std::move(label)), total_(total), next_draw_(first_draw),
      on_terminal_(platform::has_terminal()) {
    advance(0);
}

Progress::~Progress() {
    if (drawn_) {
        std::fputs(kEraseLine, stderr);
    }
}

void Progress::advance(uint64_t amount) {
    done_ += amount;
    const auto now = std::chrono::steady_clock::now();
    if (!on_terminal_ || (total_ != 0 && now < next_draw_)) {
        return;
    }
    if (total_ == 0) {
        std::fprintf(stderr, "%s%s", kEraseLine, label_.c_str());
    } else {
        const double share = std::min(1.0, static_cast<double>(done_) / total_);
        std::fprintf(stderr, "%s%s %d%%", kEraseLine, label_.c_str(),
                     static_cast<int>(100 * share));
    }
    drawn_ = true;
    next_draw_ = now + 100ms;
}

}  // namespace sylvite::tool
