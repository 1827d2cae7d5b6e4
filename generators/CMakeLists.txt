include(SylviteKernels)
include(SylviteTuning)
include(kernels.cmake)
sylvite_write_kernel_headers()
sylvite_write_kernel_table()

# The algorithms and schedules, for other people's Halide generators and for sylvite_add_kernel.
add_library(sylvite_algorithms INTERFACE)
add_library(Sylvite::algorithms ALIAS sylvite_algorithms)
target_include_directories(sylvite_algorithms INTERFACE "${PROJECT_SOURCE_DIR}")
include(SylviteAddKernel)
if(NOT SYLVITE_KERNELS_FROM)
    sylvite_fixed_generator()
endif()
