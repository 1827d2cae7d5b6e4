set(SYLVITE_GTEST_SOURCES "" CACHE PATH
    "GoogleTest's sources, for a target or a C++ library that the installed build does not suit")
if(SYLVITE_GTEST_SOURCES)
    block()
        set(BUILD_GMOCK OFF CACHE BOOL "")
        set(INSTALL_GTEST OFF CACHE BOOL "")
        set(CMAKE_CXX_FLAGS_RELEASE "-O0 -Wno-psabi")
        set(CMAKE_POLICY_VERSION_MINIMUM 3.10)
        add_subdirectory("${SYLVITE_GTEST_SOURCES}" googletest EXCLUDE_FROM_ALL SYSTEM)
    endblock()
else()
    find_package(GTest REQUIRED)
endif()

add_library(sylvite_test_support STATIC
    support/on_each_variant.cpp
    support/recipe_cases.cpp
    support/system.cpp
    support/test_tensor.cpp
)
target_include_directories(sylvite_test_support PUBLIC . "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_SOURCE_DIR}")
target_link_libraries(sylvite_test_support PUBLIC sylvite sylvite_warnings GTest::gtest_main)
# References must not be contracted into FMAs. Tests compile twice as fast at -O1, and under a
# sanitizer twice again at -Og.
set(level -O1)
if(SYLVITE_SANITIZE)
    set(level -Og)
endif()
target_compile_options(sylvite_test_support PUBLIC ${level} -ffp-contract=off)
set(common_headers gtest/gtest.h cmath functional numeric random thread)
list(TRANSFORM common_headers REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
target_precompile_headers(sylvite_test_support PRIVATE ${common_headers})

if(CMAKE_CROSSCOMPILING_EMULATOR)
    target_compile_definitions(sylvite_test_support PUBLIC SYLVITE_EMULATED)
endif()

add_custom_target(all_tests)
add_custom_target(threaded_tests)
# Those that are worth emulating on another CPU: all but these, whose code is the same on each.
add_custom_target(kernel_tests)
set(plain_tests "^(compat|coo.*|environment|folding|interruption|threads)$")

# sylvite_test(<name> [THREADED] [SOURCES <file>...] [LIBRARIES <target>...])
#
# One GoogleTest program, from <name>_test.cpp unless SOURCES are given. THREADED ones also run
# under ThreadSanitizer.
function(sylvite_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test THREADED "" "SOURCES;LIBRARIES")
    if(NOT test_SOURCES)
        set(test_SOURCES ${name}_test.cpp)
    endif()
    add_executable(${name}_test ${test_SOURCES})
    target_link_libraries(${name}_test PRIVATE sylvite_test_support ${test_LIBRARIES})
    target_precompile_headers(${name}_test REUSE_FROM sylvite_test_support)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    add_dependencies(all_tests ${name}_test)
    if(NOT name MATCHES "${plain_tests}")
        set_property(TEST ${name} APPEND PROPERTY LABELS kernels)
        add_dependencies(kernel_tests ${name}_test)
    endif()
    if(test_THREADED)
        set_property(TEST ${name} APPEND PROPERTY LABELS threaded)
        add_dependencies(threaded_tests ${name}_test)
    endif()
endfunction()

if(SYLVITE_BUILD_PYTHON)
    include(pytest.cmake)
endif()

sylvite_test(convert SOURCES bf16_test.cpp convert_test.cpp)
add_subdirectory(coo)
sylvite_test(pow)
if(TARGET sylvite_accuracy_survey)
    sylvite_test(pow_accuracy LIBRARIES sylvite_accuracy_survey)
endif()
if(NOT Halide_CMAKE_TARGET MATCHES "^arm-32" AND NOT WIN32)  # The first has no FMA; it reads ELF.
    get_target_property(kernel_objects sylvite_kernels SYLVITE_OBJECTS)
    add_test(NAME pow_assembly COMMAND "${CMAKE_COMMAND}" "-DOBJDUMP=${CMAKE_OBJDUMP}"
             "-DOBJECTS=${kernel_objects}" -P "${CMAKE_CURRENT_SOURCE_DIR}/pow_assembly_test.cmake")
    set_property(TEST pow_assembly PROPERTY LABELS kernels)
endif()
sylvite_test(environment)
sylvite_test(folding)
sylvite_test(interface)
sylvite_test(interruption THREADED)
sylvite_test(large)
sylvite_test(lrn)
sylvite_test(normalize)
sylvite_test(recipes)
sylvite_test(shuffle SOURCES shuffle_test.cpp rearrange_test.cpp LIBRARIES sylvite_kernels)
sylvite_test(sqsum THREADED)
sylvite_test(threads THREADED)
if(TARGET sylvite_tool_commands)
    add_subdirectory(fuzz)
endif()
sylvite_test(compat)
add_subdirectory(portability)
if(NOT SYLVITE_KERNELS_FROM AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(primitives)
endif()
if(NOT SYLVITE_KERNELS_FROM AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(tuning)
endif()

# They need this machine's Vulkan driver and SPIRV-Tools, which a foreign toolchain cannot use.
if(SYLVITE_VULKAN AND NOT CMAKE_CROSSCOMPILING AND NOT SYLVITE_GTEST_SOURCES)
    add_subdirectory(vulkan)
endif()
