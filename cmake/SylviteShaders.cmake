# Turns the sylvite_shader rows of generators/shaders.cmake into SPIR-V, held in a header. Shaders
# do not depend on the target, so a cross build needs only the host's generator.

# sylvite_shader(<name> <generator> [<parameter>...])
#
# generators/register/vulkan.cpp lists the generators. The runtime sees the row as shaders::<name>.
function(sylvite_shader name)
    list(JOIN ARGV ":" row)
    set_property(DIRECTORY APPEND PROPERTY SYLVITE_SHADER_ROWS ${row})
    set_property(DIRECTORY APPEND PROPERTY SYLVITE_SHADER_NAMES ${name})
endfunction()

function(sylvite_compile_shaders)
    get_directory_property(names SYLVITE_SHADER_NAMES)
    list(JOIN names ",\n    " declared)
    list(JOIN names ",\n    &" listed)
    file(CONFIGURE OUTPUT kernels/shaders.h @ONLY CONTENT [[
// Generated from generators/shaders.cmake.
#pragma once
#include "vulkan/shader.h"
namespace sylvite::internal::vulkan::shaders {
extern const Shader @declared@;
inline const Shader *const all[] = {&@listed@};
}
]])
    if(SYLVITE_KERNELS_FROM)
        return()
    endif()

    set(generator sylvite_generate_vulkan)
    add_halide_generator(${generator} SOURCES register/vulkan.cpp vulkan/compile.cpp
                         vulkan/lowering.cpp vulkan/spirv.cpp)
    if(TARGET ${generator})
        # It has a main() of its own in place of Halide's.
        set_target_properties(${generator} PROPERTIES NO_SYSTEM_FROM_IMPORTED NO
                              LINK_LIBRARIES "Halide::Halide;sylvite_warnings")
        target_include_directories(${generator} PRIVATE "${PROJECT_SOURCE_DIR}")
        target_compile_options(${generator} PRIVATE -O0 -g0)
    endif()
    set(generator ${PROJECT_NAME}::halide_generators::${generator})
    get_directory_property(rows SYLVITE_SHADER_ROWS)
    add_custom_command(OUTPUT sylvite_shader_code.h
                       COMMAND ${generator} -n sylvite_shader_code ${rows}
                       DEPENDS ${generator} VERBATIM)
    add_custom_target(sylvite_shaders DEPENDS sylvite_shader_code.h)
    add_dependencies(sylvite_kernels sylvite_shaders)
endfunction()
