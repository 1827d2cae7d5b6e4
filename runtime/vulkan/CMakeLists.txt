# Only Vulkan's headers are needed. They are the same for every target, so a cross build may use
# the host's; copying them keeps the rest of the host's include directory out of its way.
find_path(SYLVITE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include
          CMAKE_FIND_ROOT_PATH_BOTH)
if(NOT SYLVITE_VULKAN_INCLUDE_DIR)
    message(FATAL_ERROR "Sylvite needs Vulkan's headers (Debian: libvulkan-dev), or -DSYLVITE_VULKAN=OFF.")
endif()
if(NOT SYLVITE_KERNELS_FROM AND NOT SYLVITE_GENERATORS_FROM)
    include(CheckIncludeFileCXX)
    check_include_file_cxx(spirv/unified1/spirv.hpp SYLVITE_HAS_SPIRV_HEADERS)
    if(NOT SYLVITE_HAS_SPIRV_HEADERS)
        unset(SYLVITE_HAS_SPIRV_HEADERS CACHE)
        message(FATAL_ERROR "Sylvite needs the SPIR-V headers to generate its shaders (Debian: "
                            "spirv-headers), or -DSYLVITE_VULKAN=OFF.")
    endif()
endif()
file(COPY "${SYLVITE_VULKAN_INCLUDE_DIR}/vulkan" DESTINATION include FILES_MATCHING PATTERN "*.h")
if(EXISTS "${SYLVITE_VULKAN_INCLUDE_DIR}/vk_video")
    file(COPY "${SYLVITE_VULKAN_INCLUDE_DIR}/vk_video" DESTINATION include)
endif()
add_library(sylvite_vulkan_headers INTERFACE)
target_include_directories(sylvite_vulkan_headers SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/include")
target_include_directories(sylvite_vulkan_headers INTERFACE "${PROJECT_SOURCE_DIR}")

target_link_libraries(sylvite_objects PRIVATE sylvite_vulkan_headers)
target_sources(sylvite_objects PRIVATE
    api.cpp
    box.cpp
    device.cpp
    families/job.cpp
    families/long_windows.cpp
    families/map.cpp
    families/row_tile.cpp
    families/rows.cpp
    families/windows.cpp
    gpu.cpp
    instance.cpp
    launch.cpp
    loader.cpp
    memory.cpp
    memory_types.cpp
    pipeline_cache.cpp
    pow.cpp
    recorder.cpp
    session.cpp
    shader.cpp
    shuffle.cpp
    view.cpp
    work.cpp
)
