# Turns the sylvite_shader rows of generators/shaders.cmake into SPIR-V, held in one C file. Shaders
# do not depend on the target, so a cross build needs only the host's generator.

# sylvite_shader(<name> <generator> [<parameter>...] [KNOBS <knob>=<value>...])
#
# generators/register/vulkan.cpp lists the generators. The runtime sees the row as shaders::<name>.
# Only a row that names `items` has that knob; every row has workgroup_size.
function(sylvite_shader name generator)
    cmake_parse_arguments(PARSE_ARGV 2 row "" "" KNOBS)
    sylvite_profile_knobs(tuned "${sylvite_profile_settings}" vulkan ${name})
    set(knobs workgroup_size=128 ${row_KNOBS} ${tuned})
    sylvite_record_kernel(NAME ${name} VARIANT vulkan GENERATOR ${generator}
        EXECUTABLE ${PROJECT_NAME}::halide_generators::sylvite_generate_vulkan
        PARAMS ${row_UNPARSED_ARGUMENTS} KNOBS ${knobs})
    string(JOIN ":" row ${name} ${generator} ${row_UNPARSED_ARGUMENTS} ${knobs})
    set_property(DIRECTORY APPEND PROPERTY SYLVITE_SHADER_ROWS ${row})
    set_property(TARGET sylvite_kernels APPEND PROPERTY SYLVITE_SHADER_NAMES ${name})
endfunction()

# The property SYLVITE_SHADER_SOURCE of sylvite_kernels names the C file.
function(sylvite_compile_shaders)
    get_target_property(names sylvite_kernels SYLVITE_SHADER_NAMES)
    list(TRANSFORM names REPLACE "(.+)" "sylvitek_\\1_vulkan" OUTPUT_VARIABLE symbols)
    list(TRANSFORM names REPLACE "(.+)" "&\\1 = sylvitek_\\1_vulkan" OUTPUT_VARIABLE aliases)
    list(JOIN symbols ",\n    " symbols)
    list(JOIN aliases ",\n    " aliases)
    file(CONFIGURE OUTPUT kernels/shaders.h @ONLY CONTENT [[
// Generated from generators/shaders.cmake.
#pragma once
#include "vulkan/shader.h"
namespace sylvite::internal::vulkan::shaders {
extern "C" ShaderRow @symbols@;
inline constexpr ShaderRow @aliases@;
inline constexpr ShaderRow *all[] = {@symbols@};
}
]])
    set_property(TARGET sylvite_kernels PROPERTY SYLVITE_SHADER_SOURCE
                 "${sylvite_kernel_dir}/sylvite_shaders.c")
    if(SYLVITE_KERNELS_FROM)
        return()
    endif()

    set(generator sylvite_generate_vulkan)
    add_halide_generator(${generator} SOURCES register/vulkan.cpp)
    if(TARGET ${generator})
        # The tuner's trials of the autoschedulers share it.
        add_library(sylvite_spirv STATIC vulkan/compile.cpp vulkan/lowering.cpp vulkan/spirv.cpp)
        target_link_libraries(sylvite_spirv PUBLIC Halide::Halide sylvite_warnings)
        target_include_directories(sylvite_spirv PUBLIC "${PROJECT_SOURCE_DIR}")
        target_compile_options(sylvite_spirv PUBLIC -O0 -g0)
        # It has a main() of its own in place of Halide's.
        set_target_properties(${generator} PROPERTIES NO_SYSTEM_FROM_IMPORTED NO
                              LINK_LIBRARIES sylvite_spirv)
    endif()
    set(generator ${PROJECT_NAME}::halide_generators::${generator})
    get_directory_property(rows SYLVITE_SHADER_ROWS)
    add_custom_command(OUTPUT sylvite_shaders.c COMMAND ${generator} -o sylvite_shaders.c ${rows}
                       DEPENDS ${generator} VERBATIM)
    add_custom_target(sylvite_shaders DEPENDS sylvite_shaders.c)
    add_dependencies(sylvite_kernels sylvite_shaders)
endfunction()
