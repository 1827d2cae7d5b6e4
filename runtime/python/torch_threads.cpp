#include "python/torch_threads.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/context.h"
#include "core/error.h"
#include "python/errors.h"

namespace sylvite::python {
namespace {

namespace nb = nanobind;

// The runtime that PyTorch has loaded. GCC's, LLVM's and Intel's all export these names.
struct OpenMp {
    void (*parallel)(void (*member)(void *), void *data, unsigned threads, unsigned flags);
    int (*thread_number)();
    int (*team_size)();
};

// The GIL guards these. Contexts are indexed by their thread count and never destroyed.
OpenMp openmp{};
PyObject *get_num_threads = nullptr;
std::array<sylvite_context *, SYLVITE_MAX_THREADS + 1> contexts{};

// A forked child would wait for ever for the team that its parent had started.
bool is_forked = false;

// For a fork that came before this module was loaded.
bool was_forked_without_exec() {
    constexpr unsigned kForkedWithoutExec = 0x40;
    unsigned flags = kForkedWithoutExec;
    if (std::FILE *stat = std::fopen("/proc/self/stat", "re")) {
        // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel's own text.
        if (std::fscanf(stat, "%*[^)]) %*c %*d %*d %*d %*d %*d %u", &flags) != 1) {
            flags = kForkedWithoutExec;
        }
        std::fclose(stat);
    }
    return (flags & kForkedWithoutExec) != 0;
}

template <class Function> void look_up(void *library, const char *name, Function *&function) {
    function = reinterpret_cast<Function *>(dlsym(library, name));
}

void find_threads() {
    const nb::object torch = nb::module_::import_("torch");
    const nb::object path = nb::getattr(torch.attr("_C"), "__file__", nb::str());
    const nb::object encoded = checked(PyUnicode_EncodeFSDefault(path.ptr()));
    if (void *library = dlopen(PyBytes_AsString(encoded.ptr()), RTLD_LAZY | RTLD_NOLOAD)) {
        look_up(library, "GOMP_parallel", openmp.parallel);
        look_up(library, "omp_get_thread_num", openmp.thread_number);
        look_up(library, "omp_get_num_threads", openmp.team_size);
    }
    is_forked = was_forked_without_exec();
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    get_num_threads = nb::getattr(torch, "get_num_threads").release().ptr();
}

// Starts the whole team, as PyTorch does: GCC's runtime ends the threads that a smaller one omits.
void run_on_team(void * /*pool*/, int32_t count, void (*task)(void *, int32_t), void *task_data) {
    auto member = [&] {
        for (int index = openmp.thread_number(); index < count; index += openmp.team_size()) {
            task(task_data, index);
        }
    };
    openmp.parallel([](void *erased) { (*static_cast<decltype(member) *>(erased))(); }, &member,
                    /*threads=*/0, /*flags=*/0);
}

}  // namespace

sylvite_context *torch_context() {
    if (get_num_threads == nullptr) {
        find_threads();
    }
    if (is_forked || openmp.parallel == nullptr || openmp.thread_number == nullptr ||
        openmp.team_size == nullptr) {
        return nullptr;
    }
    // Asking also makes PyTorch size the calling thread's team.
    const int team = nb::cast<int>(nb::handle(get_num_threads)());
    int threads = 0;
    check(internal::guarded([&] { threads = internal::requested_thread_count(); }));
    if (threads > team) {
        return nullptr;
    }
    if (threads == 0) {
        threads = std::min(team, SYLVITE_MAX_THREADS);
    }
    if (contexts[threads] == nullptr) {
        sylvite_context_options options = sylvite_context_defaults();
        options.num_threads = threads;
        options.parallel_for = run_on_team;
        check(sylvite_context_create(&options, &contexts[threads]));
        contexts[threads]->pool_starts_every_thread = true;
    }
    return contexts[threads];
}

}  // namespace sylvite::python
