# Halide emits objects for any target by itself, so nothing but an archiver is needed. LLVM's can
# index every object format.
set(SYLVITE_KERNELS_ONLY ON CACHE BOOL "")
find_program(CMAKE_AR llvm-ar REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED)
