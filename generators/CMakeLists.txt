# The algorithms and schedules, for the generators here and for other people's.
add_library(sylvite_algorithms INTERFACE)
add_library(Sylvite::algorithms ALIAS sylvite_algorithms)
target_include_directories(sylvite_algorithms INTERFACE "${PROJECT_SOURCE_DIR}"
                           include "${PROJECT_SOURCE_DIR}/schedules/include"
                           "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_SOURCE_DIR}/runtime/include")
include(SylviteAddKernel)
include(SylviteAddOperations)

# Halide appends the generators to this package, which cross builds load, on every configure.
file(REMOVE "${PROJECT_BINARY_DIR}/cmake/${PROJECT_NAME}-halide_generatorsConfig.cmake")

set(folder FOLDER "${CMAKE_CURRENT_BINARY_DIR}")
if(SYLVITE_KERNELS_FROM)
    if(SYLVITE_PROFILE)
        message(FATAL_ERROR "SYLVITE_PROFILE cannot change the finished kernels of SYLVITE_KERNELS_FROM")
    endif()
    set(folder FOLDER "${SYLVITE_KERNELS_FROM}/generators" FINISHED)
else()
    _sylvite_fixed_generator()
endif()
_sylvite_profile_paths(profiles "${CMAKE_SOURCE_DIR}" ${SYLVITE_PROFILE})
file(GLOB units CONFIGURE_DEPENDS operations/*.cpp)
_sylvite_compile_units(sylvite_kernels SOURCES ${units} ${folder} VULKAN ${SYLVITE_VULKAN}
                       PROFILE ${profiles} VARIANTS ${SYLVITE_VARIANTS})
