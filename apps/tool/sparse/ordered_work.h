#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace sylvite::tool {

// Carries pieces of work through three steps on up to `threads` threads. `take` fills a piece, or
// returns false at the end. It and `give` see the pieces one at a time and in order; `work` sees
// them side by side. The earliest piece's exception ends it all, and is thrown here.
//
// A thread keeps one Piece throughout, so its buffers are allocated once and stay in its cache.
template <class Piece, class Take, class Work, class Give>
void work_in_order(int threads, Take take, Work work, Give give) {
    std::mutex taking;
    uint64_t taken = 0;
    bool exhausted = false;
    std::mutex giving;
    std::condition_variable turn_passed;
    uint64_t given = 0;
    std::exception_ptr first_failure;

    // Returns whether there may be more.
    const auto carry = [&](Piece &piece) {
        std::exception_ptr failure;
        uint64_t number = 0;
        try {
            {
                const std::lock_guard lock(taking);
                number = taken;
                if (exhausted) {
                    return false;
                }
                ++taken;
                exhausted = true;  // Unless `take` returns a piece.
                if (!take(piece)) {
                    return false;
                }
                exhausted = false;
            }
            work(piece);
        } catch (...) {
            failure = std::current_exception();
        }
        std::unique_lock lock(giving);
        turn_passed.wait(lock, [&] { return given == number; });
        try {
            if (!first_failure && !failure) {
                give(piece);
            }
        } catch (...) {
            failure = std::current_exception();
        }
        first_failure = first_failure ? first_failure : failure;
        ++given;
        turn_passed.notify_all();
        return !first_failure;
    };
    const auto carry_all = [&] {
        for (Piece piece; carry(piece);) {
        }
    };

    // Work of one piece starts no thread.
    std::vector<std::thread> helpers;
    helpers.reserve(threads);
    Piece piece;
    bool more = carry(piece);
    more = more && carry(piece);
    try {
        while (more && static_cast<int>(helpers.size()) + 1 < threads) {
            helpers.emplace_back(carry_all);
        }
    } catch (const std::exception &) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
    while (more) {
        more = carry(piece);
    }
    for (std::thread &helper : helpers) {
        helper.join();
    }
    if (first_failure) {
        std::rethrow_exception(first_failure);
    }
}

}  // namespace sylvite::tool
