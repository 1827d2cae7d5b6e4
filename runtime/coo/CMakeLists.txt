target_sources(sylvite_objects PRIVATE
    arguments.cpp
    coalesce.cpp
    exact_sum.cpp
    key_codec.cpp
    key_sort_portable.cpp
    leaf.cpp
    modes.cpp
    operations.cpp
    partition.cpp
    plan.cpp
    row_pointers.cpp
    sort.cpp
    splitters.cpp
    table.cpp
)

# Only these two files may use more than the baseline instructions.
if(Halide_CMAKE_TARGET MATCHES "^x86-64")
    target_sources(sylvite_objects PRIVATE key_sort_avx2.cpp key_sort_avx512.cpp)
    set_source_files_properties(key_sort_avx2.cpp TARGET_DIRECTORY sylvite_objects PROPERTIES
                                COMPILE_OPTIONS "-mavx2;-mpopcnt")
    set_source_files_properties(key_sort_avx512.cpp TARGET_DIRECTORY sylvite_objects PROPERTIES
                                COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mpopcnt")
endif()
