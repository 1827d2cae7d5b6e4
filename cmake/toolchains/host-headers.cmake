# Lets a compiler for another system use this machine's header-only libraries, and nothing else in
# /usr/include. Toolchain files have it included after project().
set(borrowed "${CMAKE_BINARY_DIR}/host-headers")
file(MAKE_DIRECTORY "${borrowed}")
foreach(library IN ITEMS CLI fast_float fmt nlohmann)
    file(CREATE_LINK /usr/include/${library} "${borrowed}/${library}" SYMBOLIC)
endforeach()
include_directories(SYSTEM "${borrowed}")
list(APPEND CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)

# Debian files fmt's package under the host's architecture.
file(GLOB host_package_folders /usr/lib/*/cmake)
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /usr ${host_package_folders})
set(SYLVITE_VULKAN_INCLUDE_DIR /usr/include CACHE PATH "")
