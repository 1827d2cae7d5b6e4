cmake_minimum_required(VERSION 3.18)
project(FiveSystems LANGUAGES C)

if(NOT TARGET Sylvite::sylvite)
    find_package(Sylvite 0.1 REQUIRED)
endif()

add_executable(five_systems five_systems.c)
target_link_libraries(five_systems PRIVATE Sylvite::sylvite)

add_executable(five_systems_shared five_systems.c)
target_link_libraries(five_systems_shared PRIVATE Sylvite::shared)
