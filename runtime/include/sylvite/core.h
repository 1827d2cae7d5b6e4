/* Statuses, tensors and contexts: what every operation shares. */
#ifndef SYLVITE_CORE_H
#define SYLVITE_CORE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define SYLVITE_API __attribute__((visibility("default")))
#else
#define SYLVITE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statuses ---- */

typedef int32_t sylvite_status;
enum {
    SYLVITE_OK = 0,
    SYLVITE_INVALID_ARGUMENT = 1, /* A value, shape or overlap. Outputs are untouched. */
    SYLVITE_INVALID_TYPE = 2,     /* An element type. Outputs are untouched. */
    SYLVITE_OUT_OF_MEMORY = 3,
    SYLVITE_UNSUPPORTED = 4,   /* Valid, but this build or device cannot do it. */
    SYLVITE_RUNTIME_ERROR = 5, /* A bad environment variable, or a failure of the system. */
    SYLVITE_DEVICE_ERROR = 6   /* No loader, no device, or a lost device. */
};

/* The message of the calling thread's latest failed call; "" if none has failed. */
SYLVITE_API const char *sylvite_last_error(void);

/* The main kernel of the calling thread's latest operation, as "NAME_VARIANT"; "" if it ran none.
 * For logs and tests: NAME may change between releases. */
SYLVITE_API const char *sylvite_last_kernel(void);

/* "MAJOR.MINOR.PATCH". */
SYLVITE_API const char *sylvite_version(void);

/* ---- Tensors ---- */

typedef int32_t sylvite_dtype;
enum {
    SYLVITE_I8 = 1,
    SYLVITE_U8 = 2,
    SYLVITE_I16 = 3,
    SYLVITE_U16 = 4,
    SYLVITE_I32 = 5,
    SYLVITE_U32 = 6,
    SYLVITE_I64 = 7,
    SYLVITE_U64 = 8,
    SYLVITE_F16 = 9,
    SYLVITE_BF16 = 10,
    SYLVITE_F32 = 11,
    SYLVITE_F64 = 12,
    SYLVITE_C64 = 13,  /* Two f32, aligned as one. */
    SYLVITE_C128 = 14, /* Two f64, aligned as one. */
    SYLVITE_BOOL = 15, /* A byte that holds 0 or 1. */
    /* 8-bit floats, for conversions. The first has no infinity, and 448 is its largest value. */
    SYLVITE_F8_E4M3FN = 16,
    SYLVITE_F8_E5M2 = 17
};

/* Bytes in an element, or 0 for an unknown type. */
SYLVITE_API size_t sylvite_dtype_size(sylvite_dtype dtype);

/* "f32", "bf16" and so on, or "unknown". */
SYLVITE_API const char *sylvite_dtype_name(sylvite_dtype dtype);

#define SYLVITE_MAX_RANK 12

/* Memory on a device. */
typedef struct sylvite_buffer sylvite_buffer;

/* A borrowed view. Element (i0, i1, ...) lies i0 * strides[0] + i1 * strides[1] + ... elements
 * from the origin. On the host `buffer` is NULL and the origin is `byte_offset` bytes after `data`;
 * on a device `data` is NULL and the origin is `byte_offset` bytes into `buffer`.
 *
 * An input may have any strides and is never written. An output may have any strides under which
 * its elements are distinct. */
typedef struct sylvite_tensor {
    void *data;
    sylvite_buffer *buffer;
    int64_t byte_offset;
    sylvite_dtype dtype;
    int32_t rank;
    int64_t shape[SYLVITE_MAX_RANK];
    int64_t strides[SYLVITE_MAX_RANK];
} sylvite_tensor;

/* A view of host memory; row-major if `strides` is NULL. Operations check it, this does not. */
SYLVITE_API sylvite_tensor sylvite_view(const void *data, sylvite_dtype dtype, int32_t rank,
                                        const int64_t *shape, const int64_t *strides);

/* ---- Contexts ---- */

/* Where and how operations run. Every operation takes one first; NULL is the process-wide CPU
 * context. Many threads may use one context at once. */
typedef struct sylvite_context sylvite_context;

typedef int32_t sylvite_isa;
enum {
    SYLVITE_ISA_BEST = 0,
    SYLVITE_ISA_BASELINE = 1, /* SSE2 on x86-64; the same as NEON on Arm. */
    SYLVITE_ISA_AVX2 = 2,     /* With FMA, F16C and BMI2. */
    SYLVITE_ISA_AVX512 = 3,   /* F, CD, BW, DQ and VL. */
    SYLVITE_ISA_NEON = 4
};

/* An application's thread pool. It must call task(task_data, i) once for each i in [0, count), in
 * any order and on any threads, and return when all have returned. Tasks never wait for a task
 * that has not started, and never call back into the pool. */
typedef void (*sylvite_parallel_for)(void *pool, int32_t count,
                                     void (*task)(void *task_data, int32_t index), void *task_data);

#define SYLVITE_MAX_THREADS 1024

/* Options structs grow only at their end, and `struct_size` tells the library which fields the
 * program knew. Always start from the struct's _defaults() function. */
typedef struct sylvite_context_options {
    uint64_t struct_size;
    int32_t num_threads;               /* 0: follow the process-wide count. */
    sylvite_isa max_isa;               /* A cap; SYLVITE_ISA in the environment caps it too. */
    sylvite_parallel_for parallel_for; /* NULL: Sylvite's own threads. */
    void *pool;                        /* The first argument of `parallel_for`. */
} sylvite_context_options;

static inline sylvite_context_options sylvite_context_defaults(void) {
    const sylvite_context_options options = {sizeof options, 0, SYLVITE_ISA_BEST, NULL, NULL};
    return options;
}

/* Makes a CPU context. `options` may be NULL. */
SYLVITE_API sylvite_status sylvite_context_create(const sylvite_context_options *options,
                                                  sylvite_context **context);

/* No call on `context` may be running. NULL is ignored. */
SYLVITE_API void sylvite_context_destroy(sylvite_context *context);

/* Sets the process-wide thread count. 0 restores the default: SYLVITE_NUM_THREADS, or else the
 * CPUs that the process may use. */
SYLVITE_API sylvite_status sylvite_set_num_threads(int32_t num_threads);

/* The most threads that a call on `context` uses. */
SYLVITE_API sylvite_status sylvite_get_num_threads(sylvite_context *context, int32_t *num_threads);

/* The CPU variant that calls on `context` run. */
SYLVITE_API sylvite_status sylvite_get_isa(sylvite_context *context, sylvite_isa *isa);

/* "avx512", "avx2", "baseline", "neon", "best" or "unknown". */
SYLVITE_API const char *sylvite_isa_name(sylvite_isa isa);

#ifdef __cplusplus
}
#endif

#endif
