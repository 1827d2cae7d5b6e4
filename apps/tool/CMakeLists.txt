foreach(package CLI11 FastFloat fmt nlohmann_json)
    find_package(${package} QUIET)
    if(NOT ${package}_FOUND)
        message(FATAL_ERROR "The sylvite tool needs ${package}. Debian: libcli11-dev libfast-float-dev "
                            "libfmt-dev nlohmann-json3-dev zlib1g-dev. With pip, "
                            "-C cmake.define.SYLVITE_BUILD_TOOL=OFF does without the tool.")
    endif()
endforeach()
find_package(Threads REQUIRED)

# Everything but the command line, so that tests and fuzzers can link it.
add_library(sylvite_tool_commands STATIC
    convert/convert.cpp
    convert/loss.cpp
    convert/model_folder.cpp
    convert/model_json.cpp
    convert/plan.cpp
    convert/report.cpp
    convert/safetensors_header.cpp
    convert/stream.cpp
    dense/array.cpp
    dense/npy_header.cpp
    dense/operations.cpp
    dense/options.cpp
    info.cpp
    io/input_file.cpp
    io/output_file.cpp
    io/output_folder.cpp
    io/progress.cpp
    io/temporary.cpp
    platform/$<IF:$<BOOL:${WIN32}>,windows,posix>.cpp
    sparse/decimal.cpp
    sparse/duplicates.cpp
    sparse/entry_lines.cpp
    sparse/frostt.cpp
    sparse/lines.cpp
    sparse/matrix_market.cpp
    sparse/read.cpp
    sparse/sort.cpp
    sparse/write.cpp
)
target_include_directories(sylvite_tool_commands PUBLIC . "${PROJECT_SOURCE_DIR}/runtime")
target_precompile_headers(sylvite_tool_commands PRIVATE <fmt/format.h> <filesystem> <functional> <map>)
target_compile_definitions(sylvite_tool_commands PUBLIC _FILE_OFFSET_BITS=64)
target_link_libraries(sylvite_tool_commands PUBLIC sylvite sylvite_warnings fmt::fmt-header-only)
target_link_libraries(sylvite_tool_commands PRIVATE nlohmann_json::nlohmann_json
                      FastFloat::fast_float Threads::Threads)
# Lets a loop's sums be vectorised. It needs no OpenMP library.
set_source_files_properties(convert/loss.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-fopenmp-simd;$<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>")

option(SYLVITE_GZIP "Let the tool read and write gzip; needs the target's zlib" ON)
if(SYLVITE_GZIP)
    find_package(ZLIB REQUIRED)
    target_sources(sylvite_tool_commands PRIVATE sparse/gzip.cpp)
    target_link_libraries(sylvite_tool_commands PRIVATE ZLIB::ZLIB)
else()
    target_sources(sylvite_tool_commands PRIVATE sparse/no_zlib.cpp)
endif()

add_executable(sylvite_tool command_line.cpp main.cpp $<$<BOOL:${WIN32}>:platform/windows.rc>)
target_link_libraries(sylvite_tool PRIVATE sylvite_tool_commands CLI11::CLI11)
set_target_properties(sylvite_tool PROPERTIES OUTPUT_NAME sylvite)
if(SKBUILD)
    add_dependencies(sylvite_python sylvite_tool)
    install(TARGETS sylvite_tool DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python EXCLUDE_FROM_ALL)
endif()
# Optimising CLI11 triples the time to compile it and gains nothing.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
