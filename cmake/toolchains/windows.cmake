# Debian's MinGW-w64, and Wine to run what it builds.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_PROJECT_Sylvite_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/host-headers.cmake")
set(ZLIB_ROOT /usr/x86_64-w64-mingw32)
set(ZLIB_USE_STATIC_LIBS ON)

# So that a program or the DLL needs nothing beside it.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)

set(CMAKE_CROSSCOMPILING_EMULATOR env "WINEPREFIX=${CMAKE_BINARY_DIR}/wine" WINEDEBUG=-all wine)
