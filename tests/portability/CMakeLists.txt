# What the Python tests in this folder run and measure.
add_executable(output_hashes output_hashes.cpp)
target_link_libraries(output_hashes PRIVATE sylvite_test_support)
add_dependencies(kernel_tests output_hashes)
add_dependencies(all_tests output_hashes)
# A hash changes only on purpose, and docs/interface.md then names the operation.
if(NOT CMAKE_CROSSCOMPILING)
    file(STRINGS pinned_hashes.txt pinned)
    list(JOIN pinned "\n" pinned)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pinned_hashes.txt)
    add_test(NAME pinned_hashes COMMAND output_hashes)
    set_tests_properties(pinned_hashes PROPERTIES PASS_REGULAR_EXPRESSION "^variant [a-z0-9]+\n${pinned}\n$")
endif()

# All that an app links if it calls every CPU function.
if(CMAKE_CROSSCOMPILING AND LINUX)
    file(STRINGS ../package/exported_symbols.txt functions REGEX "^sylvite_")
    list(FILTER functions EXCLUDE REGEX "vulkan|buffer")
    list(TRANSFORM functions PREPEND "LINKER:-u,")
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(sylvite_cpu MODULE "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
    target_link_libraries(sylvite_cpu PRIVATE sylvite)
    add_dependencies(kernel_tests sylvite_cpu)
    target_link_options(sylvite_cpu PRIVATE ${functions} -s LINKER:--gc-sections
                        "LINKER:--version-script=${PROJECT_BINARY_DIR}/runtime/exports.map")
endif()
