# Xcode's tools. Elsewhere, only the kernels are built.
if(CMAKE_HOST_APPLE)
    set(CMAKE_SYSTEM_NAME iOS)
    set(CMAKE_SYSTEM_PROCESSOR arm64)
    set(CMAKE_OSX_ARCHITECTURES arm64 CACHE STRING "")
else()
    set(SYLVITE_MISSING_SDK "Xcode, on a Mac")
    include("${CMAKE_CURRENT_LIST_DIR}/kernels-only.cmake")
endif()
