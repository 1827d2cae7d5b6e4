# The table of kernels. cmake/SylviteKernels.cmake explains a row.

foreach(format IN ITEMS f16 f32 f64)
    sylvite_kernel(bf16 to_bf16_${format} GENERATOR to_bf16 PARAMS format=${format} KNOBS unroll=4)
endforeach()
sylvite_kernel(bf16 add_to_bf16 KNOBS unroll=4)
sylvite_kernel(bf16 from_bf16 KNOBS unroll=4)
