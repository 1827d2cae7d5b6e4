/* Each of Sylvite's five systems from plain C99, and a refused call. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <sylvite/sylvite.h>

static void check(sylvite_status status) {
    if (status != SYLVITE_OK) {
        fprintf(stderr, "five_systems: %s\n", sylvite_last_error());
        exit(EXIT_FAILURE);
    }
}

static sylvite_tensor vector(const void *data, sylvite_dtype dtype, int64_t length) {
    return sylvite_view(data, dtype, 1, &length, NULL);
}

static void print(const char *label, const float *values, int count) {
    printf("%s:", label);
    for (int i = 0; i < count; ++i) {
        printf(" %g", values[i]);
    }
    printf("\n");
}

static void shuffle_channels(void) {
    const float channels[6] = {0, 1, 2, 3, 4, 5};
    float shuffled[6];
    const sylvite_tensor x = vector(channels, SYLVITE_F32, 6);
    const sylvite_tensor out = vector(shuffled, SYLVITE_F32, 6);
    sylvite_shuffle_options options = sylvite_shuffle_defaults();
    options.axis = 0;
    options.groups = 2;
    check(sylvite_shuffle(NULL, &x, &out, &options));
    print("shuffle", shuffled, 6);

    options.groups = 4;
    if (sylvite_shuffle(NULL, &x, &out, &options) == SYLVITE_INVALID_ARGUMENT) {
        printf("refused: %s\n", sylvite_last_error());
    }
}

static void sum_squares_and_normalize(void) {
    float values[4] = {1, 2, 2, 4};
    float sums[2];
    const sylvite_tensor x = vector(values, SYLVITE_F32, 4);
    const sylvite_tensor out = vector(sums, SYLVITE_F32, 2);
    sylvite_sqsum_options pairs = sylvite_sqsum_defaults();
    pairs.window[0] = 2;
    check(sylvite_sqsum(NULL, &x, &out, &pairs));
    print("sqsum", sums, 2);

    sylvite_normalize_options whole = sylvite_normalize_defaults();
    whole.axes[0] = 0;
    check(sylvite_normalize(NULL, &x, &x, &whole));
    print("normalize", values, 4);
}

static void raise_to_a_power(void) {
    float values[3] = {-2, 0.5F, 10};
    const sylvite_tensor x = vector(values, SYLVITE_F32, 3);
    check(sylvite_pow_scalar_exponent(NULL, &x, 3, &x, NULL));
    print("pow", values, 3);
}

static void round_to_bf16(void) {
    float values[2] = {1.00390625F, 3.14159F};
    uint16_t rounded[2];
    const sylvite_tensor wide = vector(values, SYLVITE_F32, 2);
    const sylvite_tensor narrow = vector(rounded, SYLVITE_BF16, 2);
    check(sylvite_to_bf16(NULL, &wide, &narrow, NULL));
    check(sylvite_from_bf16(NULL, &narrow, &wide));
    print("bf16", values, 2);
}

static void sort_a_sparse_matrix(void) {
    int64_t positions[3][2] = {{2, 0}, {0, 7}, {0, 3}};
    float entries[3] = {1, 2, 3};
    const int64_t shape[2] = {3, 2};
    const sylvite_tensor indices = sylvite_view(positions, SYLVITE_I64, 2, shape, NULL);
    const sylvite_tensor values = vector(entries, SYLVITE_F32, 3);
    check(sylvite_coo_sort(NULL, &indices, &values, NULL));
    printf("coo:");
    for (int i = 0; i < 3; ++i) {
        printf(" (%" PRId64 ", %" PRId64 ")=%g", positions[i][0], positions[i][1], entries[i]);
    }
    printf("\n");
}

int main(void) {
    shuffle_channels();
    sum_squares_and_normalize();
    raise_to_a_power();
    round_to_bf16();
    sort_a_sparse_matrix();
    return EXIT_SUCCESS;
}
