target_sources(sylvite_objects PRIVATE
    arguments.cpp
    coalesce.cpp
    copying.cpp
    cycles.cpp
    exact_sum.cpp
    float_sum.cpp
    key_codec.cpp
    key_sort_portable.cpp
    leaf.cpp
    mode_loops.cpp
    operations.cpp
    packed.cpp
    partition.cpp
    plan.cpp
    reducer.cpp
    row_pointers.cpp
    runs.cpp
    sort.cpp
    splitters.cpp
    strays.cpp
    table.cpp
    wide.cpp
)

# Only these two files, and the loops that vectorized.h wraps, use more than the baseline instructions.
if(Halide_CMAKE_TARGET MATCHES "^x86-64")
    target_sources(sylvite_objects PRIVATE key_sort_avx2.cpp key_sort_avx512.cpp)
    set_source_files_properties(key_sort_avx2.cpp TARGET_DIRECTORY sylvite_objects PROPERTIES
                                COMPILE_OPTIONS "-mavx2;-mpopcnt")
    set_source_files_properties(key_sort_avx512.cpp TARGET_DIRECTORY sylvite_objects PROPERTIES
                                COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mpopcnt")
endif()
