/* All of Halide's runtime that autoscheduled kernels need. Their parallel loops run on the calling
 * thread, whose time is what a trial measures. */
#include <stdint.h>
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

int halide_do_par_for(void *user_context, int (*task)(void *, int, uint8_t *), int first, int count,
                      uint8_t *closure) {
    int status = 0;
    for (int index = first; status == 0 && index < first + count; ++index) {
        status = task(user_context, index, closure);
    }
    return status;
}
