# The Vulkan rows of the table of kernels. cmake/SylviteShaders.cmake explains a row. Entries in
# schedules/profiles, which the tuner wrote, override the knobs here.

set(computes KNOBS items=4)
set(streams KNOBS items=8)
set(sums_windows KNOBS items=16)  # Counted in loads, without those that neighbours repeat.

sylvite_shader(probe_f32 probe_f32)
sylvite_shader(probe_f64 probe_f64)
sylvite_shader(probe_scalars probe_scalars)
sylvite_shader(copy_words copy_words)

foreach(bits IN ITEMS 8 16 32)
    sylvite_shader(copy_u${bits} copy ${bits} ${streams})
    sylvite_shader(shuffle_u${bits} shuffle ${bits} 1 ${computes})
endforeach()
sylvite_shader(shuffle_runs shuffle 32 1 ${streams})
sylvite_shader(shuffle_u8_words shuffle 8 4 ${computes})
sylvite_shader(shuffle_u16_words shuffle 16 2 ${computes})
sylvite_shader(shuffle_u8_rows shuffle_rows 4 ${streams})
sylvite_shader(shuffle_u16_rows shuffle_rows 2 ${streams})

foreach(format IN ITEMS f16 f32 f64)
    sylvite_shader(to_bf16_${format} to_bf16 ${format} ${streams})
endforeach()
sylvite_shader(add_to_bf16 add_to_bf16 ${streams})
sylvite_shader(from_bf16 from_bf16 ${streams})

foreach(format IN ITEMS f16 bf16 f32 f64)
    foreach(function IN ITEMS pow powr pown rootn)
        sylvite_shader(${function}_${format} pow ${format} ${function} default ${computes})
    endforeach()
endforeach()
sylvite_shader(pow_f32_fast pow f32 pow fast ${computes})
sylvite_shader(pow_f64_high pow f64 pow high ${computes})

foreach(format IN ITEMS f16 bf16 f32 f64)
    sylvite_shader(window_sum_${format} window_sum ${format} ${sums_windows})
    sylvite_shader(long_sum_${format} long_sum ${format})
    foreach(generator IN ITEMS normalize_from_sums lrn_from_sums)
        sylvite_shader(${generator}_${format} ${generator} ${format} ${computes})
    endforeach()
    sylvite_shader(prepare_scale_${format}_to_f32 prepare_scale ${format} f32)
    sylvite_shader(prepare_scale_${format}_to_f64 prepare_scale ${format} f64)
endforeach()
# The same code twice, as a strided axis wants wider workgroups than a contiguous one.
foreach(name IN ITEMS normalize normalize_strided)
    foreach(format IN ITEMS f16 bf16 f32 f64)
        sylvite_shader(${name}_${format} normalize ${format})
    endforeach()
    foreach(format IN ITEMS f16 bf16)
        sylvite_shader(${name}_${format}_paired normalize ${format} paired)
    endforeach()
endforeach()
# With f64 parameters its arguments would not fit the push constants.
foreach(format IN ITEMS f16 bf16 f32)
    sylvite_shader(lrn_${format} lrn ${format} ${sums_windows})
    sylvite_shader(lrn_across_lanes_${format} lrn_across_lanes ${format} ${streams})
endforeach()
