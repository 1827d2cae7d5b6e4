cmake_minimum_required(VERSION 3.18)
project(VisionStages LANGUAGES CXX)

if(NOT TARGET Sylvite::sylvite)
    find_package(Sylvite 0.1 REQUIRED)
endif()

add_executable(vision_stages vision_stages.cpp)
target_compile_features(vision_stages PRIVATE cxx_std_17)
target_link_libraries(vision_stages PRIVATE Sylvite::sylvite)
