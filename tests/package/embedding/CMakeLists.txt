# A C application that takes Sylvite from SYLVITE_ARCHIVE, or else from the sources in SYLVITE_SOURCE.
cmake_minimum_required(VERSION 3.28)
project(Embedding LANGUAGES C CXX)

if(SYLVITE_ARCHIVE)
    include(FetchContent)
    FetchContent_Declare(Sylvite URL "${SYLVITE_ARCHIVE}")
    FetchContent_MakeAvailable(Sylvite)
else()
    add_subdirectory("${SYLVITE_SOURCE}" sylvite)
endif()

add_executable(five_systems ../../../apps/examples/five_systems/five_systems.c)
target_link_libraries(five_systems PRIVATE Sylvite::sylvite)
install(TARGETS five_systems)
