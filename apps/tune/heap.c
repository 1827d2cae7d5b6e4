/* All of Halide's runtime that autoscheduled kernels need. */
#include <stdlib.h>

void *halide_malloc(void *user_context, size_t size) {
    (void)user_context;
    void *memory = NULL;
    /* Halide may load one vector past the end. */
    return posix_memalign(&memory, 128, size + 128) == 0 ? memory : NULL;
}

void halide_free(void *user_context, void *memory) {
    (void)user_context;
    free(memory);
}
