# The pytest suites, which use this build's Python package, programs and install rules.
find_package(Python REQUIRED COMPONENTS Interpreter)

function(sylvite_pytest name path)
    add_test(NAME ${name} COMMAND "${Python_EXECUTABLE}" -m pytest -q ${path}
             WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SYLVITE_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

sylvite_pytest(python tests/python)
sylvite_pytest(installed tests/package/test_installed.py)

# What tests/python/test_load.py opens. One variant keeps it quick to generate.
if(NOT SYLVITE_KERNELS_FROM)
    set(lowest neon)
    if(Halide_CMAKE_TARGET MATCHES "^x86-64")
        set(lowest baseline)
    endif()
    sylvite_add_operations(own SOURCES python/own_operations.cpp ../apps/examples/own_operations/layers.cpp
                           VARIANTS ${lowest} EMULATE_FMA)
endif()
