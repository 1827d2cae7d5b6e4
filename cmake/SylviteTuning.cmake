# _sylvite_add_tuner(<runner> <kernels> <library> <folder>)
#
# The tuner's side of a library: <folder>/runner, which is that library with a main() that swaps
# and times kernels; build.txt, which says how to compile others; and the script `tune`.
function(_sylvite_add_tuner runner kernels library folder)
    # The tuner works on a tree with generators of its own and one configuration.
    if(CMAKE_CONFIGURATION_TYPES OR WIN32)
        return()
    endif()
    _sylvite_root(root)
    file(GLOB sources "${root}/apps/tune/runner/*.cpp")
    add_executable(${runner} EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${runner} PRIVATE ${library} ${kernels} Sylvite::algorithms ${CMAKE_DL_LIBS}
                          $<TARGET_NAME_IF_EXISTS:sylvite_warnings>)
    target_compile_features(${runner} PRIVATE cxx_std_17)
    target_compile_options(${runner} PRIVATE -O1)
    # It travels to machines with another C++ library.
    target_link_options(${runner} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-static-libstdc++>)
    set_target_properties(${runner} PROPERTIES OUTPUT_NAME runner RUNTIME_OUTPUT_DIRECTORY "${folder}")

    set(compiler "${CMAKE_C_COMPILER}")
    separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
    list(APPEND compiler ${flags} "-I${root}/runtime"
         "-I$<JOIN:$<TARGET_PROPERTY:Sylvite::sylvite,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
         "-I$<JOIN:$<TARGET_PROPERTY:Halide::Runtime,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
    if(CMAKE_C_COMPILER_TARGET)
        list(APPEND compiler --target=${CMAKE_C_COMPILER_TARGET})
    endif()
    if(CMAKE_SYSROOT)
        list(APPEND compiler "--sysroot=${CMAKE_SYSROOT}")
    endif()
    foreach(property IN ITEMS UNITS PROGRAMS ARGUMENTS FOLDER)
        get_target_property(${property} ${kernels} SYLVITE_${property})
    endforeach()
    list(TRANSFORM PROGRAMS REPLACE "(.+)" "$<TARGET_FILE:\\1>")
    set(fixed "")
    if(library STREQUAL "sylvite")
        set(fixed "$<TARGET_FILE:Sylvite::halide_generators::sylvite_generate_fixed>")
    endif()
    # One CMake list a line.
    string(CONFIGURE [[
sylvite=@Sylvite_VERSION@
halide=@HalideHelpers_VERSION@
compiler=@compiler@
folder=@FOLDER@
units=@UNITS@
programs=@PROGRAMS@
arguments=@ARGUMENTS@
fixed=@fixed@
plugins=@HalideHelpers_DIR@/../..
]] text @ONLY)
    file(GENERATE OUTPUT "${folder}/build.txt" CONTENT "${text}")
    cmake_path(GET folder PARENT_PATH tree)
    set(variables "PYTHONPATH='${root}/apps/tune' SYLVITE_BUILD_DIR='${tree}'")
    file(GENERATE OUTPUT "${folder}/tune"
         CONTENT "#!/bin/sh\n${variables} exec python3 -m sylvite_tune \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
endfunction()
