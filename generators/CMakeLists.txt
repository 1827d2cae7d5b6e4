include(SylviteKernels)
include(kernels.cmake)
sylvite_write_kernel_headers()
