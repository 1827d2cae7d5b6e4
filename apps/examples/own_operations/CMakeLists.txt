# Operations of an application's own: for any shape in the library `layers`, and one for one shape.
cmake_minimum_required(VERSION 3.28)
project(OwnOperations LANGUAGES C CXX)

find_package(Sylvite REQUIRED COMPONENTS algorithms)
sylvite_add_operations(layers SOURCES layers.cpp)

set(variant neon)
if(Halide_CMAKE_TARGET MATCHES "^x86")
    set(variant avx2)
endif()
sylvite_add_kernel(classify SOURCES layers.cpp OPERATION softmax TYPE f32 SHAPE 1 1000 TARGET ${variant})
