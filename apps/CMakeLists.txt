# Programs built on the public interface. The library itself reads no files.
add_subdirectory(demo)
add_subdirectory(tool)
# Only a build with tests needs MPFR.
if(SYLVITE_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(accuracy)
endif()
if(NOT SYLVITE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(bench)
endif()
add_subdirectory(call_cost)
add_subdirectory(examples/five_systems)
add_subdirectory(examples/vision_stages)
