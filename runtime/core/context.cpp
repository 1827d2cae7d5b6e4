#include "core/context.h"

#include <atomic>

#include "core/call.h"
#include "core/cpu_count.h"
#include "core/error.h"
#include "core/isa.h"
#include "core/options.h"
#include "core/settings.h"

namespace sylvite::internal {
namespace {

std::atomic<int> requested_threads{0};

void check_thread_count(int32_t num_threads) {
    if (num_threads < 0 || num_threads > SYLVITE_MAX_THREADS) {
        refuse("num_threads is %d, but must be from 1 to %d, or 0 for the default", num_threads,
               SYLVITE_MAX_THREADS);
    }
}

}  // namespace

int requested_thread_count() {
    const int requested = requested_threads.load(std::memory_order_relaxed);
    return requested != 0 ? requested : process_settings().threads;
}

}  // namespace sylvite::internal

using namespace sylvite::internal;

const char *sylvite_version() { return SYLVITE_VERSION_TEXT; }

sylvite_status sylvite_context_create(const sylvite_context_options *options,
                                      sylvite_context **context) {
    return guarded([&] {
        sylvite_context *&result = require_pointer("context", context);
        auto created = std::make_unique<sylvite_context>();
        created->options = read_options(options, sylvite_context_defaults());
        check_thread_count(created->options.num_threads);
        const sylvite_isa cap = created->options.max_isa;
        if (variant_allowed_by(cap) < 0) {
            refuse("max_isa is %d (%s), but must be a variant of this processor family", cap,
                   sylvite_isa_name(cap));
        }
        process_settings();
        result = created.release();
    });
}

void sylvite_context_destroy(sylvite_context *context) { delete context; }

sylvite_status sylvite_set_num_threads(int32_t num_threads) {
    return guarded([&] {
        check_thread_count(num_threads);
        requested_threads = num_threads;
    });
}

sylvite_status sylvite_get_num_threads(sylvite_context *context, int32_t *num_threads) {
    return guarded([&] {
        refresh_usable_cpus();
        require_pointer("num_threads", num_threads) = Call(context).threads();
    });
}

sylvite_status sylvite_get_isa(sylvite_context *context, sylvite_isa *isa) {
    return guarded([&] { require_pointer("isa", isa) = Call(context).isa(); });
}
