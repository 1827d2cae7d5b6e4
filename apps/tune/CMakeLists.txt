# The tuner's runner is the ordinary library, except that each generated kernel is reached through
# a pointer. So candidates are timed as compiled code, behind the public interface, in one process.
get_target_property(kernel_objects sylvite_kernels SYLVITE_OBJECTS)
set_source_files_properties(${kernel_objects} PROPERTIES EXTERNAL_OBJECT ON GENERATED ON)
set(tune_dir "${PROJECT_BINARY_DIR}/tune")

add_library(sylvite_tune_kernels MODULE EXCLUDE_FROM_ALL ${kernel_objects})
add_dependencies(sylvite_tune_kernels sylvite)
set_target_properties(sylvite_tune_kernels PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME kernels
                      PREFIX "" SUFFIX .so LIBRARY_OUTPUT_DIRECTORY "${tune_dir}")

list(TRANSFORM kernel_objects REPLACE "\\.[a-z]+$" ".h" OUTPUT_VARIABLE kernel_headers)
get_property(shader_names TARGET sylvite_kernels PROPERTY SYLVITE_SHADER_NAMES)
file(GENERATE OUTPUT kernel_headers.txt CONTENT "${kernel_headers}")
file(GENERATE OUTPUT shader_names.txt CONTENT "${shader_names}")
add_custom_command(OUTPUT forwarders.cpp
    COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/runner/forwarders.cmake"
    DEPENDS runner/forwarders.cmake sylvite_tune_kernels VERBATIM)

add_executable(sylvite_tune_runner EXCLUDE_FROM_ALL
    runner/cpu_rig.cpp
    runner/main.cpp
    runner/operand.cpp
    runner/rig.cpp
    runner/trial.cpp
    runner/workload.cpp
    forwarders.cpp
)
target_include_directories(sylvite_tune_runner PRIVATE runner "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(sylvite_tune_runner PRIVATE sylvite sylvite_warnings Halide::Runtime
                      ${CMAKE_DL_LIBS})
# It travels to machines with another C++ library.
target_link_options(sylvite_tune_runner PRIVATE -static-libstdc++)
set_target_properties(sylvite_tune_runner PROPERTIES OUTPUT_NAME runner
                      RUNTIME_OUTPUT_DIRECTORY "${tune_dir}")

if(NOT SYLVITE_VULKAN)
    return()
endif()
get_target_property(shader_source sylvite_kernels SYLVITE_SHADER_SOURCE)
target_sources(sylvite_tune_kernels PRIVATE "${shader_source}")
target_include_directories(sylvite_tune_kernels PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_sources(sylvite_tune_runner PRIVATE runner/vulkan_rig.cpp)
target_compile_definitions(sylvite_tune_runner PRIVATE SYLVITE_TUNE_VULKAN)
target_link_libraries(sylvite_tune_runner PRIVATE sylvite_vulkan_headers)

# A cross build uses the host's.
if(TARGET sylvite_spirv)
    add_executable(sylvite_autoschedule_vulkan EXCLUDE_FROM_ALL autoschedule_vulkan.cpp
                   "${PROJECT_SOURCE_DIR}/generators/register/fixed.cpp")
    target_link_libraries(sylvite_autoschedule_vulkan PRIVATE sylvite_spirv)
    add_dependencies(sylvite_tune_runner sylvite_autoschedule_vulkan)
endif()
