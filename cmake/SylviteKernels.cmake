# Turns source files, the units of generators/compile/table.h, into kernels. It serves Sylvite's own
# build and its users', and needs Halide's package and the target Sylvite::algorithms.

option(SYLVITE_LLVM_STAGE "Use the instructions that Halide cannot emit; needs llvmlite" ON)
set(SYLVITE_VARIANTS "" CACHE STRING
    "For development: the CPU variants to build, if not all. The others run the nearest one's code")
set(SYLVITE_GENERATOR_LAUNCHER "$ENV{SYLVITE_GENERATOR_LAUNCHER}" CACHE STRING
    "A program that runs each command of a generator, such as a cache")

# The folder that holds generators/ and schedules/.
function(_sylvite_root result)
    get_target_property(folders Sylvite::algorithms INTERFACE_INCLUDE_DIRECTORIES)
    list(GET folders 0 root)
    set(${result} "${root}" PARENT_SCOPE)
endfunction()

# Sets SYLVITE_LLVM_STAGE_COMMAND, which is empty if the stage cannot run.
function(_sylvite_find_llvm_stage)
    get_property(sought GLOBAL PROPERTY SYLVITE_STAGE_SOUGHT)
    if(sought)
        return()
    endif()
    set_property(GLOBAL PROPERTY SYLVITE_STAGE_SOUGHT TRUE)
    if(SYLVITE_GENERATORS_FROM AND SYLVITE_LLVM_STAGE)  # A cross build's Python may be the target's.
        load_cache("${SYLVITE_GENERATORS_FROM}" READ_WITH_PREFIX host_ SYLVITE_LLVM_STAGE_COMMAND)
        set(SYLVITE_LLVM_STAGE_COMMAND "${host_SYLVITE_LLVM_STAGE_COMMAND}" CACHE INTERNAL "")
        return()
    endif()
    find_package(Python COMPONENTS Interpreter QUIET)
    set(python "${Python_EXECUTABLE}")
    if(SYLVITE_FETCH_HALIDE)
        list(PREPEND python "${CMAKE_COMMAND}" -E env "PYTHONPATH=${Sylvite_BINARY_DIR}/wheels")
    endif()
    _sylvite_root(root)
    set(command "")
    if(SYLVITE_LLVM_STAGE)
        execute_process(COMMAND ${python} -c "import llvmlite.binding as b; assert b.llvm_version_info[0] >= 22"
                        RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        if(failed)
            message(WARNING "Sylvite's kernels are built without the LLVM stage, as Python lacks "
                "llvmlite 0.50 or later. They give the same bits, but lose streaming stores (large "
                "tensors), the bf16 instruction and tables in registers (pow). Run `pip install "
                "llvmlite`, or set SYLVITE_LLVM_STAGE=OFF to silence this.")
        else()
            set(command ${python} "${root}/generators/compile/llvm_stage.py")
        endif()
    endif()
    set(SYLVITE_LLVM_STAGE_COMMAND "${command}" CACHE INTERNAL "")
endfunction()

# What the public functions ask of their call. It also makes Halide's runtime header visible.
function(_sylvite_check_call caller name stray)
    if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "${caller}: the name must be a C identifier")
    elseif(NOT stray STREQUAL "")
        message(FATAL_ERROR "${caller}: '${stray}' follows no keyword")
    elseif(NOT CMAKE_C_COMPILER_LOADED OR NOT CMAKE_CXX_COMPILER_LOADED)
        message(FATAL_ERROR "${caller}: the project must enable both C and CXX")
    endif()
    # Imported targets are not visible above the folder of a subproject.
    if(NOT TARGET Halide::Runtime)
        find_package(HalideHelpers REQUIRED)
    endif()
endfunction()

# The files, made absolute from `base`.
function(_sylvite_profile_paths result base)
    set(paths "")
    foreach(path IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${base}")
        if(NOT EXISTS "${path}" OR IS_DIRECTORY "${path}")
            message(FATAL_ERROR " ${path}: the profile is not a file")
        endif()
        list(APPEND paths "${path}")
    endforeach()
    set(${result} "${paths}" PARENT_SCOPE)
endfunction()

# The static library that generators link.
function(_sylvite_driver)
    if(TARGET sylvite_driver)
        return()
    endif()
    if(NOT TARGET Halide::Halide)
        find_package(Halide 21 REQUIRED)
    endif()
    _sylvite_root(root)
    set(patterns generators/compile generators/families generators/fixed generators/recipe
                 generators/vulkan schedules)
    list(TRANSFORM patterns REPLACE "(.+)" "${root}/\\1/*.cpp")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    list(FILTER sources EXCLUDE REGEX "/fixed/main.cpp$")
    add_library(sylvite_driver STATIC EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(sylvite_driver PUBLIC Halide::Halide Sylvite::algorithms
                          $<TARGET_NAME_IF_EXISTS:sylvite_warnings>)
    if(EXISTS "${root}/third_party/nlohmann")
        target_include_directories(sylvite_driver SYSTEM PRIVATE "${root}/third_party")
    else()
        find_package(nlohmann_json REQUIRED)
        target_link_libraries(sylvite_driver PRIVATE nlohmann_json::nlohmann_json)
    endif()
    # A generator spends its time inside libHalide; optimising it only slows the build.
    target_compile_options(sylvite_driver PUBLIC -O0 -g0)
    target_precompile_headers(sylvite_driver PRIVATE <Halide.h>)
    set_target_properties(sylvite_driver PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

# The program <package>::halide_generators::<name>. A cross build finds it in a host build.
function(_sylvite_generator package name)
    if(TARGET ${package}::halide_generators::${name})
        return()
    endif()
    add_halide_generator(${name} SOURCES ${ARGN} PACKAGE_NAME ${package}-halide_generators
                         PACKAGE_NAMESPACE ${package}::halide_generators::)
    if(TARGET ${name})
        _sylvite_driver()
        # The driver has a main() in place of Halide's.
        set_target_properties(${name} PROPERTIES NO_SYSTEM_FROM_IMPORTED NO EXCLUDE_FROM_ALL ON
                              LINK_LIBRARIES sylvite_driver POSITION_INDEPENDENT_CODE OFF)
        target_precompile_headers(${name} REUSE_FROM sylvite_driver)
    endif()
endfunction()

# Sets `platform`, `variants` and `objects`, which generators/compile/variants.cpp explains.
function(_sylvite_platform)
    if(Halide_CMAKE_TARGET MATCHES "^x86-64")
        set(variants baseline avx2 avx512)
        set(objects ${variants} vbmi bf16)
    elseif(Halide_CMAKE_TARGET MATCHES "^arm-64")
        set(variants neon)
        set(objects neon f16)
    elseif(Halide_CMAKE_TARGET MATCHES "^arm-32")
        set(variants neon)
        set(objects neon scalar)
    else()
        message(FATAL_ERROR "Sylvite runs on x86-64 and Arm, not on ${Halide_CMAKE_TARGET}")
    endif()
    set(platform ${Halide_CMAKE_TARGET})
    if(CMAKE_OSX_SYSROOT MATCHES "[Ss]imulator")
        string(APPEND platform -simulator)
    endif()
    return(PROPAGATE platform variants objects)
endfunction()

# _sylvite_compile_units(<target> SOURCES <file>... FOLDER <folder> VULKAN <bool> [FINISHED]
#                        [LIBRARY <name>] [PROFILE <file>...] [VARIANTS <variant>...]
#                        [EMULATE_FMA <bool>])
#
# Makes the interface library <target>, which has the generated headers. Its properties
# SYLVITE_OBJECTS and SYLVITE_SOURCES list the objects and the C files to link. FINISHED says that
# another build has filled FOLDER.
function(_sylvite_compile_units target)
    cmake_parse_arguments(PARSE_ARGV 1 arg FINISHED "FOLDER;VULKAN;LIBRARY;EMULATE_FMA" "SOURCES;PROFILE;VARIANTS")
    _sylvite_platform()
    foreach(variant IN LISTS arg_VARIANTS)
        if(NOT variant IN_LIST variants)
            list(JOIN variants ", " variants)
            message(FATAL_ERROR "'${variant}' is not a variant of ${platform}, which has ${variants}")
        endif()
    endforeach()
    set(folder "${arg_FOLDER}")
    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE "${folder}")
    target_link_libraries(${target} INTERFACE Halide::Runtime)

    set(profiles ${arg_PROFILE})
    set(package ${PROJECT_NAME})
    _sylvite_root(root)
    if(NOT arg_LIBRARY)
        file(GLOB shipped CONFIGURE_DEPENDS "${root}/schedules/profiles/*.json")
        list(PREPEND profiles ${shipped})
    endif()
    list(TRANSFORM profiles PREPEND profile= OUTPUT_VARIABLE common)
    list(TRANSFORM arg_VARIANTS PREPEND variant= OUTPUT_VARIABLE built)
    list(APPEND common target=${platform} library=${arg_LIBRARY} vulkan=$<BOOL:${arg_VULKAN}>)
    if(DEFINED arg_EMULATE_FMA AND NOT arg_EMULATE_FMA)
        list(APPEND common emulate_fma=0)
    endif()
    if(NOT arg_FINISHED)
        _sylvite_find_llvm_stage()
        list(TRANSFORM SYLVITE_LLVM_STAGE_COMMAND PREPEND stage= OUTPUT_VARIABLE stage)
        list(APPEND common ${stage})
    endif()

    set(units "")
    set(outputs "")
    set(listings "")
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(GET source STEM unit)
        string(MAKE_C_IDENTIFIER "${unit}" unit)
        if(unit IN_LIST units OR unit STREQUAL "all")
            message(FATAL_ERROR "${source}: the name ${unit} is taken; give the file another")
        endif()
        list(APPEND units ${unit})
        list(TRANSFORM objects REPLACE "(.+)" "${folder}/${unit}_\\1.o" OUTPUT_VARIABLE files)
        set_property(TARGET ${target} APPEND PROPERTY SYLVITE_OBJECTS ${files})
        set_property(TARGET ${target} APPEND PROPERTY SYLVITE_SOURCES
                     "${folder}/${unit}.c" "${folder}/${unit}_vulkan.c")
        if(arg_FINISHED)
            continue()
        endif()

        string(JOIN _ name sylvite_generate ${arg_LIBRARY} ${unit})
        _sylvite_generator(${package} ${name} "${source}")
        set(program ${package}::halide_generators::${name})
        # Any change to the driver's library relinks every program. Most come out as they were,
        # and then this copy keeps its date and nothing is generated again.
        set(copy "${folder}/${unit}.program")
        add_custom_command(OUTPUT "${copy}" DEPENDS ${program} VERBATIM COMMENT ""
            COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:${program}> "${copy}")
        set(run COMMAND ${SYLVITE_GENERATOR_LAUNCHER} $<TARGET_FILE:${program}> unit=${unit}
                "out=${folder}" ${common})
        set(rule DEPENDS "${copy}" ${profiles} "${root}/generators/compile/llvm_stage.py" VERBATIM)
        set(headers "${folder}/kernels/${unit}.h")
        if(arg_LIBRARY)
            list(APPEND headers "${folder}/include/${arg_LIBRARY}/${unit}.h")
        endif()
        add_custom_command(OUTPUT "${folder}/${unit}.json" BYPRODUCTS "${folder}/${unit}.c" ${headers}
                           ${run} ${built} write=records ${rule})
        add_custom_command(OUTPUT "${folder}/${unit}_vulkan.c" ${run} write=shaders ${rule})
        foreach(object file IN ZIP_LISTS objects files)
            add_custom_command(OUTPUT "${file}" ${run} ${built} write=${object} ${rule})
        endforeach()
        list(APPEND listings "${folder}/${unit}.json")
        list(APPEND outputs "${folder}/${unit}_vulkan.c" ${files})
        set_property(TARGET ${target} APPEND PROPERTY SYLVITE_PROGRAMS ${program})
    endforeach()
    set_property(TARGET ${target} PROPERTY SYLVITE_FOLDER "${folder}")
    set_property(TARGET ${target} PROPERTY SYLVITE_UNITS ${units})
    set_property(TARGET ${target} PROPERTY SYLVITE_ARGUMENTS ${common})
    if(arg_FINISHED)
        return()
    endif()

    list(TRANSFORM units REPLACE "(.+)" "#include \"kernels/\\1.h\"\n" OUTPUT_VARIABLE includes)
    list(TRANSFORM units REPLACE "(.+)" " X(\\1)" OUTPUT_VARIABLE each)
    string(JOIN "" text "#pragma once\n" ${includes} "#define SYLVITEK_FOR_EACH_UNIT(X)" ${each})
    file(CONFIGURE OUTPUT "${folder}/kernels/all.h" CONTENT "${text}\n" @ONLY)

    # Kernels come and go between releases, so an entry for none of them is only a warning.
    if(arg_PROFILE)
        list(TRANSFORM arg_PROFILE PREPEND profile= OUTPUT_VARIABLE given)
        list(TRANSFORM listings PREPEND listing= OUTPUT_VARIABLE known)
        add_custom_command(OUTPUT "${folder}/profiles.checked" COMMAND ${program} ${given} ${known}
                           COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/profiles.checked"
                           DEPENDS ${listings} ${arg_PROFILE} VERBATIM)
        list(APPEND outputs "${folder}/profiles.checked")
    endif()
    add_custom_target(${target}_files DEPENDS ${listings} ${outputs})
    add_dependencies(${target} ${target}_files)
endfunction()
