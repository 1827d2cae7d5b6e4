find_package(Threads REQUIRED)

# The hand-written code, compiled once for every form of the library.
add_library(sylvite_objects OBJECT
    core/blocks.cpp
    core/call.cpp
    core/context.cpp
    core/cpu_count.cpp
    core/dtype.cpp
    core/error.cpp
    core/interruption.cpp
    core/isa.cpp
    core/loop_nest.cpp
    core/options.cpp
    core/overlap.cpp
    core/settings.cpp
    core/tensor.cpp
    core/thread_pool.cpp
    families/along_axes.cpp
    families/built_in.cpp
    families/describe.cpp
    families/grid.cpp
    families/map.cpp
    families/problem.cpp
    families/program.cpp
    families/row_pipeline.cpp
    families/rows.cpp
    families/run.cpp
    families/stage.cpp
    families/staging.cpp
    move/copy_nest.cpp
    move/lattice.cpp
    move/move.cpp
    move/packer.cpp
    move/permuted_copy.cpp
    move/relay.cpp
    move/table.cpp
    ops/blocked_shuffle.cpp
    ops/concat_shuffle.cpp
    ops/pixel_shuffle.cpp
    ops/pow.cpp
    ops/pow_cpu.cpp
    ops/pow_kernels.cpp
    ops/pow_rounding.cpp
    ops/pow_run.cpp
    ops/quantize.cpp
    ops/shuffle.cpp
    ops/sqsum.cpp
    window/sum_pass.cpp
    window/tile_layout.cpp
    window/tile_summer.cpp
    window/tiling.cpp
    window/window.cpp
    window/window_nest.cpp
)
target_sources(sylvite_objects PRIVATE platform/$<IF:$<BOOL:${WIN32}>,windows,posix>.cpp)
add_subdirectory(coo)
if(SYLVITE_VULKAN)
    add_subdirectory(vulkan)
else()
    target_sources(sylvite_objects PRIVATE vulkan/absent.cpp)
endif()
get_target_property(kernel_records sylvite_kernels SYLVITE_SOURCES)
set_source_files_properties(${kernel_records} PROPERTIES GENERATED ON)
target_sources(sylvite_objects PRIVATE ${kernel_records})
target_include_directories(sylvite_objects PRIVATE . include "${PROJECT_SOURCE_DIR}")
target_link_libraries(sylvite_objects PRIVATE sylvite_kernels sylvite_warnings Threads::Threads)
set_source_files_properties(core/context.cpp PROPERTIES
                            COMPILE_DEFINITIONS SYLVITE_VERSION_TEXT="${PROJECT_VERSION}")
# A contracted multiply-add would differ between processors.
target_compile_options(sylvite_objects PRIVATE -ffp-contract=off -ffunction-sections -fdata-sections)
# Checks and planning have no loop that -O3 would help, and are half as large again with it.
get_target_property(planners sylvite_objects SOURCES)
list(FILTER planners INCLUDE REGEX "^(core/|families/|move/(copy_nest|packer|table)|ops/(quantize|concat_shuffle))")
list(REMOVE_ITEM planners families/rows.cpp)
set_property(SOURCE ${planners} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_target_properties(sylvite_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

get_target_property(kernel_objects sylvite_kernels SYLVITE_OBJECTS)
set_source_files_properties(${kernel_objects} PROPERTIES EXTERNAL_OBJECT ON GENERATED ON)

add_library(sylvite STATIC $<TARGET_OBJECTS:sylvite_objects> ${kernel_objects})
add_library(Sylvite::sylvite ALIAS sylvite)
add_dependencies(sylvite sylvite_kernels)
target_include_directories(sylvite PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(sylvite PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(sylvite PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                      SYLVITE_VULKAN ${SYLVITE_VULKAN} EXPORT_PROPERTIES SYLVITE_VULKAN)
target_link_libraries(sylvite INTERFACE "$<$<LINK_LANGUAGE:C>:${sylvite_cxx_runtime}>")

include(SylviteShared)

if(SYLVITE_BUILD_PYTHON)
    add_subdirectory(python)
endif()
