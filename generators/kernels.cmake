# The table of kernels. cmake/SylviteKernels.cmake explains a row. Entries in
# schedules/profiles, which the tuner wrote, override the knobs here.

# On Xeons a store to a line that was not requested ahead stalls the core. Zen 3 gains nothing.
set(streaming KNOBS_avx512 prefetch_bytes=2048)

foreach(format IN ITEMS f16 f32 f64)
    sylvite_kernel(bf16 to_bf16_${format} GENERATOR to_bf16 PARAMS format=${format}
                   KNOBS unroll=4 ${streaming})
endforeach()
sylvite_kernel(bf16 add_to_bf16 KNOBS unroll=4 ${streaming})
sylvite_kernel(bf16 from_bf16 KNOBS unroll=4 ${streaming})

set(pow_knobs KNOBS unroll=4 KNOBS_baseline unroll=1 KNOBS_neon unroll=2
              KNOBS_avx512 prefetch_bytes=2048)
foreach(format IN ITEMS f16 bf16 f32 f64)
    foreach(function IN ITEMS powr pown rootn)
        sylvite_kernel(pow ${function}_${format} GENERATOR pow
                       PARAMS function=${function} format=${format} ${pow_knobs})
    endforeach()
    sylvite_kernel(pow pow_${format}_shortcut GENERATOR shortcut_pow PARAMS format=${format}
                   KNOBS unroll=2)
endforeach()

# Three tiers. Each gives the same bits as the one before it, for more bases and in more time.
function(sylvite_pow_kernels name)
    sylvite_kernel(pow ${name} GENERATOR pow PARAMS ${ARGN} bases=positive ${pow_knobs})
    foreach(bases IN ITEMS common all)
        sylvite_kernel(pow ${name}_${bases} GENERATOR pow PARAMS ${ARGN} bases=${bases} ${pow_knobs})
    endforeach()
endfunction()
foreach(format IN ITEMS f16 bf16 f32 f64)
    sylvite_pow_kernels(pow_${format} format=${format})
    sylvite_pow_kernels(pow_${format}_high format=${format} accuracy=high)
endforeach()
foreach(format IN ITEMS f32 f64)
    sylvite_pow_kernels(pow_${format}_scalar format=${format} scalar_exponent=true)
    sylvite_pow_kernels(pow_${format}_modest format=${format} scalar_exponent=true
                        modest_exponent=true)
endforeach()
sylvite_kernel(pow pow_f32_fast GENERATOR pow PARAMS accuracy=fast bases=positive ${pow_knobs})
sylvite_kernel(pow pow_f32_fast_all GENERATOR pow PARAMS accuracy=fast bases=all ${pow_knobs})
sylvite_kernel(pow settle_pow)
foreach(bits IN ITEMS 16 32)
    sylvite_kernel(pow column_maxima_u${bits} GENERATOR column_maxima PARAMS word=uint${bits})
endforeach()

sylvite_kernel(shuffle shuffle_runs ${streaming})
foreach(bits IN ITEMS 8 16 32 64)
    sylvite_kernel(shuffle shuffle_lanes_${bits} GENERATOR shuffle_lanes PARAMS bits=${bits}
                   ${streaming})
endforeach()
foreach(bits IN ITEMS 8 16 32)
    sylvite_kernel(shuffle shuffle_blocks_${bits} GENERATOR shuffle_blocks PARAMS bits=${bits}
                   ${streaming})
endforeach()
sylvite_kernel(shuffle shuffle_lanes_8_vbmi GENERATOR shuffle_lanes PARAMS bits=8
               VBMI_FORM_OF shuffle_lanes_8 ${streaming})

# Two NEON registers at a time keep an in-order core busy. Short sums stay at one, because on two
# LLVM takes windows of 4 apart lane by lane.
set(paired KNOBS_neon vector_bytes=32)
set(columns_knobs ${paired})
foreach(format IN ITEMS f16 bf16 f32 f64)
    foreach(method IN ITEMS short columns rows)
        sylvite_kernel(sqsum sqsum_${method}_${format} GENERATOR window_sum
                       PARAMS method=${method} format=${format} square=true ${streaming}
                       ${${method}_knobs})
        sylvite_kernel(sqsum sum_${method}_${format} GENERATOR window_sum
                       PARAMS method=${method} format=${format} square=false ${streaming}
                       ${${method}_knobs})
    endforeach()
endforeach()
foreach(format IN ITEMS f16 bf16)
    sylvite_kernel(normalize rescale_${format} GENERATOR rescale PARAMS format=${format}
                   ${streaming} ${paired})
endforeach()
foreach(format IN ITEMS f32 f64)
    sylvite_kernel(normalize rescale_${format} GENERATOR rescale PARAMS format=${format}
                   ${streaming} KNOBS_avx2 unroll=2 ${paired})
    sylvite_kernel(normalize normalize_factor_${format} GENERATOR normalize_factor
                   PARAMS format=${format})
    sylvite_kernel(normalize lrn_base_${format} GENERATOR lrn_base PARAMS format=${format}
                   ${paired})
endforeach()
foreach(format IN ITEMS f16 bf16 f32)
    sylvite_kernel(normalize lrn_three_quarters_${format} GENERATOR lrn_three_quarters
                   PARAMS format=${format} ${streaming} ${paired})
    sylvite_kernel(normalize lrn_fused_${format} GENERATOR lrn_fused PARAMS format=${format}
                   ${streaming} unroll=2 KNOBS_avx2 unroll=4 ${paired})
endforeach()

# A few microseconds of work: several times what handing a task to a spinning worker costs.
foreach(operation IN ITEMS shuffle sqsum normalize lrn pow to_bf16 add_to_bf16 from_bf16)
    sylvite_kernel(planning ${operation}_grain GENERATOR grain KNOBS grain_bytes=196608)
endforeach()
# A tile should about fit the L1 cache; smaller ones lose more to their fixed cost than they gain.
# Long rows, which prefetchers follow, gain more than a band read twice from L3 in place of L2 loses.
foreach(operation IN ITEMS sqsum normalize lrn)
    sylvite_kernel(planning ${operation}_tiles GENERATOR tiles
                   KNOBS tile_bytes=32768 band_bytes=4194304)
endforeach()
