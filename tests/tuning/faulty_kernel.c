/* A stand-in for the from_bf16 kernel named SYMBOL, with the fault that a macro chooses. */
#include <HalideRuntime.h>
#include <signal.h>

int SYMBOL(halide_buffer_t *x, halide_buffer_t *out) {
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
