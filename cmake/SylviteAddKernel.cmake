# sylvite_add_kernel(<name> OPERATION <operation> TYPE <type> SHAPE <extent>... TARGET <variant>
#                    [LAYOUT row_major|channels_last] [PARAMS <parameter>=<value>...]
#                    [PROFILE <file>...] [FEATURES <further Halide feature>...]
#                    [AUTOSCHEDULER Adams2019|Li2018|Mullapudi2016] [EMULATE_FMA]
#                    [SOURCES <file with the operation's recipe>...])
#
# Makes the static library <name> and its C header <name>.h. docs/generating.md has the details.
# Needs Halide's package and the target Sylvite::algorithms.
include("${CMAKE_CURRENT_LIST_DIR}/SylviteKernels.cmake")

# _sylvite_recipe_generator(<package> <name> <source>...): a program that makes the sources'
# operations at any one shape.
function(_sylvite_recipe_generator package name)
    _sylvite_root(root)
    _sylvite_generator(${package} ${name} "${root}/generators/fixed/main.cpp" ${ARGN})
endfunction()

# One executable serves all of Sylvite's own. A cross build finds it in a host build of Sylvite.
function(_sylvite_fixed_generator)
    _sylvite_root(root)
    file(GLOB sources CONFIGURE_DEPENDS "${root}/generators/operations/*.cpp")
    list(FILTER sources EXCLUDE REGEX "/(plain_sums|pow|quantize|shaders|shuffle|special_signatures|staging_.*).cpp$")
    _sylvite_recipe_generator(Sylvite sylvite_generate_fixed "${root}/generators/register/fixed.cpp" ${sources})
endfunction()

# The row of the library's table that does most of the same work, whose knobs the kernel takes.
function(_sylvite_nearest_row result operation type is_innermost)
    string(REGEX MATCH "[0-9]+" bits "${type}")
    set(row_for_${operation} ${operation}_${type})
    set(row_for_shuffle shuffle_runs)
    if(is_innermost)
        set(row_for_shuffle shuffle_lanes_${bits})
    endif()
    string(REGEX REPLACE "16$" "16_f32" row_for_sqsum sqsum_chain_${type})
    set(row_for_to_bf16 to_bf16_${type}_bf16)
    set(row_for_add_to_bf16 add_to_bf16_f32_bf16)
    set(row_for_from_bf16 from_bf16_bf16_f32)
    set(${result} "${row_for_${operation}}" PARENT_SCOPE)
endfunction()

# The generator's arguments for an autoscheduler, as in the tuner's trials. Sees its caller's `caller`.
function(_sylvite_autoscheduling result scheduler)
    if(NOT scheduler MATCHES "^(Adams2019|Li2018|Mullapudi2016)$")
        message(FATAL_ERROR "${caller}: AUTOSCHEDULER is '${scheduler}', but must be Adams2019, "
                            "Li2018 or Mullapudi2016")
    endif()
    set(plugin plugin-NOTFOUND)
    # By its place in Halide's package, as a cross build has no targets for the host's plugins.
    string(TOLOWER libautoschedule_${scheduler}.so name)
    find_file(plugin ${name} HINTS "${HalideHelpers_DIR}/../.." "${Halide_DIR}/../.."
              NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
    set(${result} "plugin=${plugin}" autoscheduler=${scheduler} PARENT_SCOPE)
endfunction()

function(sylvite_add_kernel name)
    cmake_parse_arguments(PARSE_ARGV 1 kernel EMULATE_FMA "OPERATION;TYPE;LAYOUT;TARGET;AUTOSCHEDULER"
                          "SHAPE;PARAMS;PROFILE;FEATURES;SOURCES")
    set(caller "sylvite_add_kernel(${name})")
    _sylvite_check_call("${caller}" "${name}" "${kernel_UNPARSED_ARGUMENTS}")
    foreach(keyword IN ITEMS OPERATION TYPE SHAPE TARGET)
        if(NOT DEFINED kernel_${keyword})
            message(FATAL_ERROR "${caller}: ${keyword} is missing")
        endif()
    endforeach()
    if(NOT kernel_LAYOUT)
        set(kernel_LAYOUT row_major)
    endif()

    list(LENGTH kernel_SHAPE innermost_axis)
    math(EXPR innermost_axis "${innermost_axis} - 1")
    set(innermost_axis "-1|${innermost_axis}")
    if(kernel_LAYOUT STREQUAL "channels_last")
        set(innermost_axis 1)
    endif()
    string(REGEX REPLACE "^.*axis=([^;]*).*$" "\\1" axis "axis=1;${kernel_PARAMS}")
    string(REGEX MATCH "^(${innermost_axis})$" is_innermost "${axis}")
    _sylvite_nearest_row(row ${kernel_OPERATION} ${kernel_TYPE} "${is_innermost}")
    _sylvite_platform()
    if(NOT kernel_TARGET IN_LIST variants)
        message(FATAL_ERROR "${caller}: there is no TARGET ${kernel_TARGET}. The targets are "
                            "baseline, avx2 and avx512, or neon on Arm.")
    endif()
    _sylvite_root(root)
    file(GLOB shipped "${root}/schedules/profiles/*.json")
    _sylvite_profile_paths(profiles "${CMAKE_CURRENT_SOURCE_DIR}" ${shipped} ${kernel_PROFILE})
    list(TRANSFORM profiles PREPEND profile= OUTPUT_VARIABLE tuning)
    list(TRANSFORM kernel_FEATURES PREPEND feature= OUTPUT_VARIABLE features)

    _sylvite_find_llvm_stage()
    list(TRANSFORM SYLVITE_LLVM_STAGE_COMMAND PREPEND stage= OUTPUT_VARIABLE stage)
    if(kernel_SOURCES)
        _sylvite_recipe_generator(${PROJECT_NAME} ${name}_generator ${kernel_SOURCES})
        set(generator ${PROJECT_NAME}::halide_generators::${name}_generator)
    else()
        _sylvite_fixed_generator()
        set(generator Sylvite::halide_generators::sylvite_generate_fixed)
    endif()
    set(scheduling "")
    if(DEFINED kernel_AUTOSCHEDULER)
        _sylvite_autoscheduling(scheduling "${kernel_AUTOSCHEDULER}")
    endif()
    list(JOIN kernel_SHAPE x shape)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernel")
    set(files "${folder}/${name}.o" "${folder}/${name}.c" "${folder}/include/${name}.h")
    file(MAKE_DIRECTORY "${folder}/include")
    add_custom_command(OUTPUT ${files}
        COMMAND ${SYLVITE_GENERATOR_LAUNCHER} $<TARGET_FILE:${generator}>
                operation=${kernel_OPERATION} function=${name} "out=${folder}"
                platform=${platform} variant=${kernel_TARGET} ${features} row=${row} ${tuning}
                ${stage} emulate_fma=$<BOOL:${kernel_EMULATE_FMA}> type=${kernel_TYPE}
                shape=${shape} layout=${kernel_LAYOUT} ${scheduling} ${kernel_PARAMS}
        DEPENDS ${generator} ${profiles} VERBATIM)
    add_library(${name} STATIC ${files})
    target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}/include>")
    target_link_libraries(${name} PRIVATE $<BUILD_LOCAL_INTERFACE:Halide::Runtime>)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_STANDARD 99)
endfunction()
