cmake_minimum_required(VERSION 3.28)
project(Sylvite VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fast, reproducible tensor kernels generated with Halide")

option(SYLVITE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SYLVITE_BUILD_APPS "Build the sylvite tool and the other programs" ${PROJECT_IS_TOP_LEVEL})
option(SYLVITE_BUILD_PYTHON "Build the Python package; needs nanobind and NumPy" OFF)
option(SYLVITE_BUILD_TOOL "Build the sylvite tool even without the other programs" OFF)
option(SYLVITE_INSTALL "Define the install rules" ${PROJECT_IS_TOP_LEVEL})
option(SYLVITE_FETCH_HALIDE "Install Halide into the build tree with pip" OFF)
option(SYLVITE_VULKAN "Build the Vulkan back end" ON)
option(SYLVITE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(SYLVITE_PROFILE "" CACHE STRING "Tuning profiles that override the default knobs; later ones win")
set(SYLVITE_SANITIZE "" CACHE STRING "Sanitizers for the hand-written code, as for -fsanitize=")
set(SYLVITE_KERNELS_FROM "" CACHE PATH
    "A finished build tree for the same target, whose generated kernels are reused")
set(SYLVITE_GENERATORS_FROM "" CACHE PATH
    "For a cross build: a build tree for this machine, whose generators are run")
option(SYLVITE_KERNELS_ONLY "Generate the kernels and build nothing else" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

add_library(sylvite_warnings INTERFACE)
target_compile_options(sylvite_warnings INTERFACE -Wall -Wextra -Wshadow -Wno-psabi
                       $<$<BOOL:${SYLVITE_WARNINGS_AS_ERRORS}>:-Werror>)

if(MINGW)
    # GCC cannot align Windows's stack for the vectors that it spills.
    add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()

include(SylviteHalide)
add_subdirectory(generators EXCLUDE_FROM_ALL)
if(SYLVITE_KERNELS_ONLY)
    include(SylviteKernelArchive)
    return()
endif()

if(SYLVITE_SANITIZE)
    add_compile_options(-fsanitize=${SYLVITE_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SYLVITE_SANITIZE})
endif()

# What a C compiler must add when it links the static library.
set(sylvite_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM sylvite_cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_DUPLICATES sylvite_cxx_runtime)

add_subdirectory(runtime)

if(SYLVITE_BUILD_APPS)
    add_subdirectory(apps)
elseif(SYLVITE_BUILD_TOOL)
    add_subdirectory(apps/tool)
endif()

if(SYLVITE_INSTALL)
    include(SylviteInstall)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(SylviteMobile)
endif()

if(SYLVITE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
