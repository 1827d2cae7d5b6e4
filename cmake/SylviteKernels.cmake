# Turns the rows of generators/kernels.cmake into objects for every CPU variant, and into the
# headers through which the runtime chooses among them.

# Slowest first, as kVariants in runtime/core/isa.h.
if(Halide_CMAKE_TARGET MATCHES "^x86-64")
    set(sylvite_variants baseline avx2 avx512)
elseif(Halide_CMAKE_TARGET MATCHES "^arm")
    set(sylvite_variants neon)
else()
    message(FATAL_ERROR "Sylvite runs on x86-64 and Arm, not on ${Halide_CMAKE_TARGET}")
endif()
set(sylvite_features_baseline "")
set(sylvite_features_neon "")
set(sylvite_features_avx2 sse41 avx avx2 fma f16c)
set(sylvite_features_avx512 ${sylvite_features_avx2} avx512 avx512_skylake)

# strict_float keeps the written order of operations, which the same bits on every CPU rest on.
# The runtime checks arguments, owns the threads and gives kernels their scratch memory, so they
# need nothing of Halide's runtime and cannot collide with an application's copy of it.
set(sylvite_common_features strict_float no_asserts no_bounds_query)
if(CMAKE_OSX_SYSROOT MATCHES "[Ss]imulator")
    list(APPEND sylvite_common_features simulator)
endif()
# Android reserves x18 for its shadow call stack, but Halide tells LLVM that the system is Linux.
if(Halide_CMAKE_TARGET STREQUAL "arm-64-android")
    set_property(DIRECTORY PROPERTY RULE_LAUNCH_CUSTOM
                 "\"${CMAKE_COMMAND}\" -E env HL_LLVM_ARGS=-reserve-regs-for-regalloc=X18")
endif()
add_library(sylvite_no_halide_runtime INTERFACE)

set(sylvite_kernel_dir "${CMAKE_CURRENT_BINARY_DIR}")
if(SYLVITE_KERNELS_FROM)
    set(sylvite_kernel_dir "${SYLVITE_KERNELS_FROM}/generators")
endif()

# Carries the include paths; its SYLVITE_OBJECTS property lists the objects.
add_library(sylvite_kernels INTERFACE)
target_include_directories(sylvite_kernels SYSTEM INTERFACE "${sylvite_kernel_dir}")
target_link_libraries(sylvite_kernels INTERFACE Halide::Runtime)

# Halide appends the generators to this package, which cross builds load, on every configure.
file(REMOVE "${PROJECT_BINARY_DIR}/cmake/${PROJECT_NAME}-halide_generatorsConfig.cmake")

# The executable made from generators/register/<operation>.cpp. Each operation has its own, so
# that a change regenerates only its kernels.
function(sylvite_generator operation)
    set(generator sylvite_generate_${operation})
    if(TARGET ${generator} OR TARGET ${PROJECT_NAME}::halide_generators::${generator})
        return()
    endif()
    add_halide_generator(${generator} SOURCES register/${operation}.cpp)
    if(TARGET ${generator})
        target_include_directories(${generator} PRIVATE "${PROJECT_SOURCE_DIR}")
        target_link_libraries(${generator} PRIVATE sylvite_warnings)
        set_target_properties(${generator} PROPERTIES NO_SYSTEM_FROM_IMPORTED NO)
        # A generator spends its time inside libHalide; optimising it only slows the build.
        target_compile_options(${generator} PRIVATE -O0 -g0)
    endif()
endfunction()

# sylvite_kernel(<operation> <name> [GENERATOR <registered name, if not <name>>]
#                [PARAMS <what is computed>...] [KNOBS <knob>=<value>...]
#                [KNOBS_<variant> <knob>=<value>...] [VBMI_FORM_OF <earlier row>])
#
# The runtime sees the row as kernels::<name> in "kernels/<operation>.h". A VBMI form is compiled
# for AVX-512 with byte permutes (Ice Lake, Zen 4), and shares the earlier row's other variants.
function(sylvite_kernel operation name)
    cmake_parse_arguments(PARSE_ARGV 2 row "" "GENERATOR;VBMI_FORM_OF"
                          "PARAMS;KNOBS;KNOBS_baseline;KNOBS_avx2;KNOBS_avx512;KNOBS_neon")
    if(NOT row_GENERATOR)
        set(row_GENERATOR ${name})
    endif()
    if(row_VBMI_FORM_OF)
        list(APPEND sylvite_features_avx512 avx512_cannonlake)
    endif()
    # Only with arm_fp16 does Halide convert f16 with fcvtl and fcvtn, which every arm64 core has.
    # The feature also permits newer instructions; tests/portability checks that none is used.
    if(Halide_CMAKE_TARGET MATCHES "^arm-64" AND "format=f16" IN_LIST row_PARAMS)
        set(sylvite_features_neon arm_fp16)
    endif()
    # 32-bit NEON flushes subnormals, so there all arithmetic is scalar, in narrow loops. So is
    # 64-bit data, on whose interleaved stores LLVM crashes.
    if(Halide_CMAKE_TARGET MATCHES "^arm-32" AND NOT operation STREQUAL "planning"
       AND (name MATCHES "64" OR NOT name MATCHES "^(shuffle|to_bf16|from_bf16)"))
        set(sylvite_features_neon no_neon)
        set(row_KNOBS_neon unroll=1 vector_bytes=8)
    endif()
    set(includes "")
    set(entries "")
    foreach(variant IN LISTS sylvite_variants)
        if(row_VBMI_FORM_OF AND NOT variant STREQUAL "avx512")
            set(symbol sylvitek_${row_VBMI_FORM_OF}_${variant})
            string(APPEND entries "    {${symbol}, \"${row_VBMI_FORM_OF}_${variant}\"},\n")
            continue()
        endif()
        set(symbol sylvitek_${name}_${variant})
        set(features ${sylvite_features_${variant}} ${sylvite_common_features})
        # Of two values for one knob the generator takes the later.
        sylvite_profile_knobs(tuned "${sylvite_profile_settings}" ${variant} ${name})
        set(knobs ${row_KNOBS} ${row_KNOBS_${variant}} ${tuned})
        sylvite_record_kernel(NAME ${name} VARIANT ${variant} FORM_OF ${row_VBMI_FORM_OF}
            EXECUTABLE ${PROJECT_NAME}::halide_generators::sylvite_generate_${operation}
            GENERATOR ${row_GENERATOR} FEATURES ${features} PARAMS ${row_PARAMS} KNOBS ${knobs})
        if(NOT SYLVITE_KERNELS_FROM)
            sylvite_generator(${operation})
            add_halide_library(${symbol}
                FROM sylvite_generate_${operation} GENERATOR ${row_GENERATOR}
                TARGETS cmake FEATURES ${features} PARAMS ${row_PARAMS} ${knobs}
                USE_RUNTIME sylvite_no_halide_runtime)
            add_dependencies(sylvite_kernels ${symbol}.update)
        endif()
        set_property(TARGET sylvite_kernels APPEND PROPERTY SYLVITE_OBJECTS
                     "${sylvite_kernel_dir}/${symbol}.o")
        string(APPEND includes "#include \"${symbol}.h\"\n")
        string(APPEND entries "    {${symbol}, \"${name}_${variant}\"},\n")
    endforeach()
    set_property(DIRECTORY APPEND PROPERTY SYLVITE_OPERATIONS ${operation})
    set_property(DIRECTORY APPEND_STRING PROPERTY SYLVITE_INCLUDES_${operation} "${includes}")
    set_property(DIRECTORY APPEND_STRING PROPERTY SYLVITE_ROWS_${operation}
                 "inline constexpr Kernel<decltype(${symbol})> ${name}{{{\n${entries}}}};\n")
endfunction()

function(sylvite_write_kernel_headers)
    get_directory_property(operations SYLVITE_OPERATIONS)
    list(REMOVE_DUPLICATES operations)
    foreach(operation IN LISTS operations)
        get_directory_property(includes SYLVITE_INCLUDES_${operation})
        get_directory_property(rows SYLVITE_ROWS_${operation})
        file(CONFIGURE OUTPUT kernels/${operation}.h @ONLY CONTENT [[
// Generated from generators/kernels.cmake.
#pragma once
#include "core/kernel.h"
@includes@
namespace sylvite::internal::kernels {
@rows@}
]])
    endforeach()
endfunction()
