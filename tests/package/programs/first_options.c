/* Passes each options struct of the first release, with other bytes behind it and its last fields
 * set, as a binary from then does. Built against that release's headers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sylvite/sylvite.h>
#include <sylvite/vulkan_interop.h>

#define REQUIRE(condition) require(condition, #condition)

static int structs_read = 0;

static void require(int holds, const char *what) {
    if (!holds) {
        printf("%s is false; the last error is '%s'\n", what, sylvite_last_error());
        exit(1);
    }
}

/* `size` is the struct's with 64-bit pointers. */
static const void *fenced(const void *options, uint64_t size) {
    static uint64_t memory[512];
    memset(memory, 0xFF, sizeof memory);
    memcpy(memory, options, size);
    REQUIRE(memory[0] == size);
    ++structs_read;
    return memory;
}

static sylvite_tensor vector(const void *data, sylvite_dtype dtype, int64_t length) {
    return sylvite_view(data, dtype, 1, &length, NULL);
}

static float numbers[] = {1, 2, 3, 4, 5, 6};
static float results[6];

static int begin_with(float first, float second) {
    return fabsf(results[0] - first) < 1e-5F && fabsf(results[1] - second) < 1e-5F;
}

static void dense_operations(void) {
    const sylvite_tensor x = vector(numbers, SYLVITE_F32, 6);
    const sylvite_tensor out = vector(results, SYLVITE_F32, 6);

    sylvite_shuffle_options shuffle = sylvite_shuffle_defaults();
    shuffle.axis = 0;
    shuffle.group_size = 3;
    shuffle.backward = 1;
    REQUIRE(!sylvite_shuffle(NULL, &x, &out, fenced(&shuffle, 48)) && begin_with(1, 3));

    sylvite_sqsum_options sqsum = sylvite_sqsum_defaults();
    sqsum.axis_count = 1;
    sqsum.window[0] = 3;
    sqsum.stride[0] = sqsum.lead[0] = 1;
    REQUIRE(!sylvite_sqsum(NULL, &x, &out, fenced(&sqsum, 304)) && begin_with(5, 14));

    sylvite_normalize_options normalize = sylvite_normalize_defaults();
    normalize.axis_count = 1;
    normalize.axes[0] = normalize.scale_axis = 0;
    normalize.eps_mode = SYLVITE_EPS_ADD;
    normalize.eps = 9;
    normalize.scale = 20;
    normalize.scale_vector = &x;
    REQUIRE(!sylvite_normalize(NULL, &x, &out, fenced(&normalize, 104)) && begin_with(2, 8));

    sylvite_lrn_options lrn = sylvite_lrn_defaults();
    lrn.axes[0] = 0;
    lrn.size = 2;
    lrn.lead = 1;
    lrn.alpha = 2;
    lrn.beta = 1;
    lrn.k = 3;
    REQUIRE(!sylvite_lrn(NULL, &x, &out, fenced(&lrn, 104)) && begin_with(0.25F, 0.25F));

    sylvite_pow_options power = sylvite_pow_defaults();
    power.accuracy = SYLVITE_ACCURACY_HIGH;
    REQUIRE(!sylvite_pow(NULL, &x, &x, &out, fenced(&power, 16)) && begin_with(1, 4));

    const float wide[] = {1.999F, 1e-39F};
    uint16_t narrow[2];
    const sylvite_tensor from = vector(wide, SYLVITE_F32, 2);
    const sylvite_tensor to = vector(narrow, SYLVITE_BF16, 2);
    sylvite_to_bf16_options to_bf16 = sylvite_to_bf16_defaults();
    to_bf16.rounding = SYLVITE_ROUND_TRUNCATE;
    to_bf16.subnormals = SYLVITE_SUBNORMALS_FLUSH;
    REQUIRE(!sylvite_to_bf16(NULL, &from, &to, fenced(&to_bf16, 16)));
    REQUIRE(narrow[0] == 0x3FFF && narrow[1] == 0);
}

static void coalesce(void) {
    int64_t entries[] = {0, 1, 1, 0, 0, 1};
    const int64_t shape[] = {3, 2};
    const sylvite_tensor indices = sylvite_view(entries, SYLVITE_I64, 2, shape, NULL);
    const sylvite_tensor values = vector(numbers, SYLVITE_F32, 3);
    sylvite_coo_options options = sylvite_coo_defaults();
    options.order_count = 2;
    options.order[0] = 1;
    options.order[1] = 0;
    int64_t nnz = 0;
    REQUIRE(!sylvite_coo_coalesce(NULL, &indices, &values, &nnz, fenced(&options, 152)));
    REQUIRE(nnz == 2 && numbers[0] == 2 && numbers[1] == 4);
}

static void contexts(void) {
    sylvite_context *context = NULL;
    sylvite_context_options options = sylvite_context_defaults();
    options.num_threads = 7;
    int32_t threads = 0;
    REQUIRE(!sylvite_context_create(fenced(&options, 32), &context));
    REQUIRE(!sylvite_get_num_threads(context, &threads) && threads == 7);
    sylvite_context_destroy(context);

    /* These two are refused for a field, and so not for their size. */
    sylvite_vulkan_options vulkan = sylvite_vulkan_defaults();
    vulkan.device = 99;
    REQUIRE(sylvite_vulkan_context_create(fenced(&vulkan, 16), &context));
    REQUIRE(strstr(sylvite_last_error(), "device is 99") != NULL);
    const sylvite_vulkan_device device = sylvite_vulkan_device_defaults();
    REQUIRE(sylvite_vulkan_context_import(fenced(&device, 72), &context));
    REQUIRE(strstr(sylvite_last_error(), "device.instance") != NULL);
}

int main(void) {
    dense_operations();
    coalesce();
    contexts();
    printf("all %d structs were read\n", structs_read);
    return 0;
}
