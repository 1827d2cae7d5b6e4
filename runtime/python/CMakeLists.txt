# The package is assembled in <build>/python/sylvite, where the tests import it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind has the stable ABI from Python 3.12 on, and ignores the request before.
nanobind_add_module(sylvite_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN sylvite
    array.cpp
    call.cpp
    concat_shuffle.cpp
    coo.cpp
    dense.cpp
    descriptions.cpp
    devices.cpp
    dlpack.cpp
    inputs.cpp
    module.cpp
    numpy_arrays.cpp
    options.cpp
    promotion.cpp
    torch_records.cpp
    torch_tensors.cpp
    torch_threads.cpp
)
target_include_directories(sylvite_python PRIVATE .. ../..)
target_link_libraries(sylvite_python PRIVATE sylvite sylvite_warnings Python::NumPy)
if(NOT APPLE)
    # Keeps this copy of the library apart from a libsylvite.so in the same process.
    target_link_options(sylvite_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

set(package_dir "${PROJECT_BINARY_DIR}/python/sylvite")
set_target_properties(sylvite_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY "${package_dir}")
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/sylvite"
     sylvite/*.py sylvite/*.pyi sylvite/py.typed)
foreach(file IN LISTS package_files)
    configure_file(sylvite/${file} "${package_dir}/${file}" COPYONLY)
endforeach()

install(TARGETS sylvite_python LIBRARY DESTINATION sylvite COMPONENT python EXCLUDE_FROM_ALL)
