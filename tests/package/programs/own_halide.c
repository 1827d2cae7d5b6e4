/* An application with a Halide pipeline, runtime, error handler and parallel loop of its own. */
#include <HalideRuntime.h>
#include <stdio.h>

#include <sylvite/sylvite.h>

#include "doubled.h"

enum { kSide = 1024 };
static float first[kSide][kSide];
static float second[kSide][kSide];
static int errors;
static int loops;

static void count_error(void *user_context, const char *message) {
    (void)user_context;
    (void)message;
    ++errors;
}

static int count_loop(void *user_context, halide_task_t task, int min, int size, uint8_t *closure) {
    ++loops;
    return halide_default_do_par_for(user_context, task, min, size, closure);
}

static int run_pipeline(void *from, int rows_given, void *to) {
    halide_dimension_t given[2] = {{0, kSide, 1, 0}, {0, rows_given, kSide, 0}};
    halide_dimension_t whole[2] = {{0, kSide, 1, 0}, {0, kSide, kSide, 0}};
    const struct halide_type_t f32 = {halide_type_float, 32, 1};
    halide_buffer_t image = {.host = from, .type = f32, .dimensions = 2, .dim = given};
    halide_buffer_t result = {.host = to, .type = f32, .dimensions = 2, .dim = whole};
    return doubled(&image, &result);
}

static void report(const char *step, int status) {
    printf("%s: status %d, errors %d, loops %d, Sylvite's message '%.16s'\n", step, status, errors,
           loops, sylvite_last_error());
}

int main(void) {
    halide_set_error_handler(count_error);
    halide_set_custom_do_par_for(count_loop);
    const int64_t shape[2] = {kSide, kSide};
    const sylvite_tensor x = sylvite_view(second, SYLVITE_F32, 2, shape, NULL);
    first[kSide - 1][7] = 3;

    report("pipeline", run_pipeline(first, kSide, second));
    report("bad pipeline call", run_pipeline(first, 1, second));
    report("pow", sylvite_pow_scalar_exponent(NULL, &x, 2, &x, NULL));
    report("bad to_bf16 call", sylvite_to_bf16(NULL, &x, &x, NULL));
    report("pipeline", run_pipeline(second, kSide, first));
    printf("(2 * 3)^2 * 2 = %g\n", first[kSide - 1][7]);
    return 0;
}
