# conda-forge's GCC for SYLVITE_TRIPLE in SYLVITE_GCC_PREFIX, with its sysroot of glibc 2.28.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SYLVITE_TRIPLE SYLVITE_GCC_PREFIX)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${SYLVITE_TRIPLE}")
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER "${SYLVITE_GCC_PREFIX}/bin/${SYLVITE_TRIPLE}-gcc")
set(CMAKE_CXX_COMPILER "${SYLVITE_GCC_PREFIX}/bin/${SYLVITE_TRIPLE}-g++")
set(CMAKE_PROJECT_Sylvite_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/host-headers.cmake")
set(ZLIB_USE_STATIC_LIBS ON)
# This libstdc++ is newer than manylinux allows. libgcc stays shared, since the C library ends a
# thread with the system's unwinder, and Python ends daemon threads so inside calls.
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static-libstdc++)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static-libstdc++)
