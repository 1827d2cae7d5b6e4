# The benchmark's native half, which sylvite_bench/native.py loads: Sylvite's C interface, the
# timing loop, and whichever native peers are installed.
set(SYLVITE_PEERS "${PROJECT_SOURCE_DIR}/.peers" CACHE PATH "A prefix that holds benchmark peers")

find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
    return()
endif()

add_library(sylvite_bench MODULE native/harness.cpp native/signatures.cpp)
target_include_directories(sylvite_bench PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(sylvite_bench PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,sylvite>"
                      sylvite_warnings)
# By its flag and not its path: the peers bring a newer OpenMP library, which all must share.
target_compile_options(sylvite_bench PRIVATE ${OpenMP_CXX_FLAGS})
target_link_options(sylvite_bench PRIVATE ${OpenMP_CXX_FLAGS})
set_target_properties(sylvite_bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(SYLVITE_VULKAN)
    target_sources(sylvite_bench PRIVATE native/vulkan.cpp)
    target_link_libraries(sylvite_bench PRIVATE sylvite_vulkan_headers)
endif()

# sylvite_bench_peer(<source> HEADER <file> [LIBRARIES <name>...])
#
# Adds the source if the header and the libraries are found. Otherwise its functions are absent,
# and the benchmark reports the peer as missing.
function(sylvite_bench_peer source)
    cmake_parse_arguments(PARSE_ARGV 1 peer "" HEADER LIBRARIES)
    find_path(include_directory ${peer_HEADER} HINTS "${SYLVITE_PEERS}/include" NO_CACHE)
    set(libraries "")
    foreach(name IN LISTS peer_LIBRARIES)
        find_library(library_${name} ${name} HINTS "${SYLVITE_PEERS}/lib" NO_CACHE)
        list(APPEND libraries ${library_${name}})
    endforeach()
    if(include_directory AND NOT libraries MATCHES "NOTFOUND")
        target_sources(sylvite_bench PRIVATE ${source})
        target_include_directories(sylvite_bench SYSTEM PRIVATE "${include_directory}")
        target_link_libraries(sylvite_bench PRIVATE ${libraries})
    endif()
endfunction()

# That header came with version 3, whose interface this uses.
sylvite_bench_peer(native/onednn.cpp HEADER oneapi/dnnl/dnnl_common.hpp LIBRARIES dnnl)
sylvite_bench_peer(native/vqsort.cpp HEADER hwy/contrib/sort/vqsort-inl.h LIBRARIES hwy_contrib hwy)
sylvite_bench_peer(native/record_sorts.cpp HEADER ips4o.hpp LIBRARIES libatomic.so.1)

# One row times the tool.
add_dependencies(sylvite_bench sylvite_tool)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    sylvite_bench_peer(native/libmvec.cpp HEADER math.h LIBRARIES mvec)
    sylvite_bench_peer(native/sleef.cpp HEADER sleef.h LIBRARIES sleef)
endif()
