cmake_minimum_required(VERSION 3.28)
project(Fused LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Sylvite 0.1 REQUIRED COMPONENTS algorithms)

add_halide_generator(fused_generator SOURCES generator.cpp LINK_LIBRARIES Sylvite::algorithms)
target_compile_options(fused_generator PRIVATE -O0) # Its time goes to libHalide.

# Sylvite's algorithms need strict_float: they rely on the written order of operations and on NaNs.
add_halide_runtime(fused_runtime TARGETS host-vulkan)
add_halide_library(fused_cpu FROM fused_generator USE_RUNTIME fused_runtime
                   TARGETS host FEATURES strict_float)
foreach(name IN ITEMS fused_vulkan add_vulkan)
    add_halide_library(${name} FROM fused_generator USE_RUNTIME fused_runtime
                       TARGETS host FEATURES strict_float vulkan)
endforeach()

add_executable(fused main.cpp)
target_link_libraries(fused PRIVATE fused_cpu fused_vulkan add_vulkan Sylvite::sylvite)
target_compile_options(fused PRIVATE -O3)
