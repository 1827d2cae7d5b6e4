#include "io/temporary.h"

#include "platform/system.h"

namespace sylvite::tool {

std::atomic<const Temporary *> Temporary::newest_{nullptr};

Temporary::Temporary() : older_(newest_) { newest_ = this; }

Temporary::~Temporary() {
    remove();
    newest_ = older_;
}

void Temporary::add(const std::function<std::string()> &create) {
    if (paths_.empty()) {
        platform::on_termination(remove_all);
    }
    platform::without_termination([&] { paths_.push_back(create()); });
}

void Temporary::keep() {
    platform::without_termination([&] { paths_.clear(); });
}

// Calls only what a signal handler may.
void Temporary::remove() const {
    for (auto path = paths_.rbegin(); path != paths_.rend(); ++path) {
        platform::remove(path->c_str());
    }
}

void Temporary::remove_all() {
    for (const Temporary *each = newest_; each != nullptr; each = each->older_) {
        each->remove();
    }
}

}  // namespace sylvite::tool
