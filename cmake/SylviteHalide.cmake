# Finds Halide. The wheel keeps its CMake package inside the Python module's folder; the package
# under share/ only forwards there and wants Python's headers.
if(SYLVITE_FETCH_HALIDE)
    set(Halide_ROOT "${PROJECT_BINARY_DIR}/wheels/halide")
    if(NOT EXISTS "${Halide_ROOT}")
        find_package(Python COMPONENTS Interpreter REQUIRED)
        execute_process(COMMAND "${Python_EXECUTABLE}" -m pip install --quiet --no-deps
                                --target "${PROJECT_BINARY_DIR}/wheels" halide==21.0.0 llvmlite==0.50.0
                        COMMAND_ERROR_IS_FATAL ANY)
    endif()
elseif(NOT Halide_ROOT AND NOT Halide_DIR AND NOT DEFINED ENV{Halide_ROOT})
    find_package(Python COMPONENTS Interpreter QUIET)
    if(Python_EXECUTABLE)
        execute_process(
            COMMAND "${Python_EXECUTABLE}" -c
                    "import importlib.util as u; print(u.find_spec('halide').submodule_search_locations[0])"
            OUTPUT_VARIABLE Halide_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    endif()
endif()

# Debian's CMake does not look in lib64, where the wheel puts the package.
set(sylvite_halide_roots ${Halide_ROOT} $ENV{Halide_ROOT})
list(TRANSFORM sylvite_halide_roots APPEND /lib64/cmake OUTPUT_VARIABLE sylvite_halide_packages)
list(APPEND CMAKE_PREFIX_PATH ${sylvite_halide_roots} ${sylvite_halide_packages})

if(SYLVITE_GENERATORS_FROM)
    # The second stage of a cross build, which needs Halide's CMake functions and not its library.
    find_package(HalideHelpers 21 QUIET CMAKE_FIND_ROOT_PATH_BOTH)
    find_package(Sylvite-halide_generators REQUIRED PATHS "${SYLVITE_GENERATORS_FROM}/cmake"
                 NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    set(Halide_FOUND ${HalideHelpers_FOUND})
elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "A cross build runs generators that were built for this machine. Set "
                        "SYLVITE_GENERATORS_FROM, as docs/mobile.md shows.")
else()
    find_package(Halide 21 QUIET)
endif()
if(NOT Halide_FOUND)
    message(FATAL_ERROR "Sylvite needs Halide 21. Run ./dev build, or `pip install halide==21.0.0`, "
                        "or set Halide_ROOT to an installation, or turn SYLVITE_FETCH_HALIDE on. "
                        "Halide has no wheel for Arm Linux or for Python 3.14 and later: there, only "
                        "Halide_ROOT works (see docs/python.md).")
endif()
