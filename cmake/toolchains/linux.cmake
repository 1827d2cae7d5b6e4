# Debian's cross compilers, and QEMU to run what they build.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SYLVITE_TRIPLE)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${SYLVITE_TRIPLE}")
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${SYLVITE_TRIPLE}-gcc)
set(CMAKE_CXX_COMPILER ${SYLVITE_TRIPLE}-g++)
# The oldest core that the target serves, so that a newer instruction fails the tests.
set(CMAKE_CROSSCOMPILING_EMULATOR
    qemu-${CMAKE_SYSTEM_PROCESSOR} -cpu ${SYLVITE_EMULATED_CPU} -L /usr/${SYLVITE_TRIPLE})

# Debian files fmt's package under the host's architecture, though only its headers are used.
file(GLOB host_package_folders /usr/lib/*/cmake)
list(APPEND CMAKE_PREFIX_PATH ${host_package_folders})
