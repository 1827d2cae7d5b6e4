#include "io/temporary.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace sylvite::tool {
namespace {

// The others stop the process, resume it or do nothing.
bool ends_the_process(int signal) {
    constexpr std::array kHarmless = {
        SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH,
#if defined(__APPLE__)
        SIGINFO, SIGIO,
#endif
    };
    return std::find(kHarmless.begin(), kHarmless.end(), signal) == kHarmless.end();
}

void handle_signals(void (*handler)(int)) {
    // A limit on file sizes then fails a write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
    for (int signal = 1; signal < NSIG; ++signal) {
        // A signal that the caller ignores, as nohup does, or that a profiler handles, stays so.
        struct sigaction action{};
        if (ends_the_process(signal) && sigaction(signal, nullptr, &action) == 0 &&
            action.sa_handler == SIG_DFL) {
            std::signal(signal, handler);
        }
    }
}

class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked &) = delete;
    SignalsBlocked &operator=(const SignalsBlocked &) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

std::atomic<const Temporary *> Temporary::newest_{nullptr};

Temporary::Temporary() : older_(newest_) { newest_ = this; }

Temporary::~Temporary() {
    remove();
    newest_ = older_;
}

void Temporary::add(const std::function<std::string()> &create) {
    if (paths_.empty()) {
        handle_signals(remove_all_and_die);
    }
    const SignalsBlocked blocked;
    paths_.push_back(create());
}

void Temporary::keep() {
    const SignalsBlocked blocked;
    paths_.clear();
}

// Calls only what a signal handler may.
void Temporary::remove() const {
    for (auto path = paths_.rbegin(); path != paths_.rend(); ++path) {
        if (unlink(path->c_str()) != 0) {
            rmdir(path->c_str());
        }
    }
}

void Temporary::remove_all_and_die(int signal) {
    for (const Temporary *each = newest_; each != nullptr; each = each->older_) {
        each->remove();
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace sylvite::tool
