_sylvite_compile_units(primitive_kernels SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp"
                       FOLDER "${CMAKE_CURRENT_BINARY_DIR}" VULKAN OFF LIBRARY primitives)
get_target_property(objects primitive_kernels SYLVITE_OBJECTS)
add_library(primitive_records STATIC "${CMAKE_CURRENT_BINARY_DIR}/kernels.c" ${objects})
target_link_libraries(primitive_records PUBLIC primitive_kernels sylvite)
target_include_directories(primitive_records PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
sylvite_test(primitives LIBRARIES primitive_records)

# A twin would pass the test above.
if(SYLVITE_LLVM_STAGE_COMMAND AND NOT Halide_CMAKE_TARGET MATCHES "^arm-32")
    add_test(NAME primitives_assembly COMMAND "${CMAKE_OBJDUMP}" -d ${objects})
    set(expected "tbl.*stnp")
    if(Halide_CMAKE_TARGET MATCHES "^x86")
        set(expected "movnt.*vpermilps.*vmovnt.*vperm[it]2.*vperm[it]2b.*vcvtne2ps2bf16")
    endif()
    set_tests_properties(primitives_assembly PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endif()
