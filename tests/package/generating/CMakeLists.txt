# An application that generates kernels of its own with the installed package.
cmake_minimum_required(VERSION 3.28)
project(Generating LANGUAGES C CXX)

find_package(Sylvite REQUIRED COMPONENTS algorithms)

set(variant neon)
if(Halide_CMAKE_TARGET MATCHES "^x86")
    set(variant baseline)
endif()
sylvite_add_kernel(mix_channels OPERATION shuffle TYPE u8 SHAPE 1 116 28 28 LAYOUT channels_last
                   PARAMS groups=2 TARGET ${variant} PROFILE ../../tuning/format_1.json)
add_executable(shuffle_pixel ../programs/shuffle_pixel.c)
target_link_libraries(shuffle_pixel PRIVATE mix_channels)

sylvite_add_operations(gates SOURCES gates.cpp)
add_executable(own_operation ../programs/own_operation.c)
target_link_libraries(own_operation PRIVATE gates)
if(variant STREQUAL "baseline")
    sylvite_add_operations(slow_gates STATIC SOURCES gates.cpp VARIANTS baseline)
    set_target_properties(slow_gates PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

sylvite_add_kernel(gate_four SOURCES gates.cpp OPERATION gate TYPE f32 SHAPE 4 PARAMS slope=2
                   TARGET ${variant} EMULATE_FMA)
target_link_libraries(own_operation PRIVATE gate_four)

add_subdirectory(../../../apps/examples/fused fused)
