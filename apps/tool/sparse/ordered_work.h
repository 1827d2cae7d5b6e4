#pragma once

#include <deque>
#include <functional>
#include <future>
#include <utility>

namespace sylvite::tool {

// Runs a few pieces of work side by side, and hands their results, or throws their exceptions, on
// the calling thread in the order in which they were added.
template <class Result> class OrderedWork {
public:
    OrderedWork(int threads, std::function<void(Result)> consume)
        : threads_(threads), consume_(std::move(consume)) {}

    template <class Work> void add(Work work) {
        const auto policy =
            threads_ > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
        running_.push_back(std::async(policy, std::move(work)));
        consume_until(threads_ > 1 ? threads_ : 0);
    }

    void finish() { consume_until(0); }

private:
    void consume_until(size_t left) {
        for (; running_.size() > left; running_.pop_front()) {
            consume_(running_.front().get());
        }
    }

    size_t threads_;
    std::function<void(Result)> consume_;
    std::deque<std::future<Result>> running_;
};

}  // namespace sylvite::tool
