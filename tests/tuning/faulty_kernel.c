/* A stand-in for from_bf16's record, named SYMBOL, with the fault that a macro chooses. */
#include <HalideRuntime.h>
#include <signal.h>

#include "core/records.h"

/* OUT is the place of the output among the arguments. Both are one dense row. */
static int widen(void **argv) {
    const halide_buffer_t *x = argv[0];
    const halide_buffer_t *out = argv[OUT];
    int count = out->dim[0].extent;
    volatile int passes = 1;
#if defined(CRASHES)
    raise(SIGSEGV);
#elif defined(HANGS)
    while (passes > 0) {
    }
#elif defined(OVERRUNS)
    count += 1;
#elif defined(DROPS_TAIL)
    count -= count % 16;
#elif defined(CRAWLS)
    passes = 10;
#endif
    for (; passes > 0; --passes) {
        for (int i = 0; i < count; ++i) {
            ((uint32_t *)out->host)[i] = (uint32_t)((uint16_t *)x->host)[i] << 16;
        }
    }
    return 0;
}

struct sylvitek_kernel SYMBOL;

__attribute__((constructor)) static void fill_record(void) {
    for (int variant = 0; variant < SYLVITEK_VARIANTS; ++variant) {
        SYMBOL.variants[variant] = (struct sylvitek_code){widen, 0, "faulty"};
    }
}
