# Applies profiles to the table of kernels, and describes the finished table to the tuner
# (kernels.json) and to sylvite_add_kernel (SylviteTable.cmake).
include(SylviteProfile)

file(GLOB sylvite_profiles CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/schedules/profiles/*.json")
foreach(profile IN LISTS SYLVITE_PROFILE)
    cmake_path(ABSOLUTE_PATH profile BASE_DIRECTORY "${CMAKE_SOURCE_DIR}")
    list(APPEND sylvite_profiles "${profile}")
endforeach()
sylvite_read_profiles(sylvite_profile_settings ${sylvite_profiles})
if(SYLVITE_PROFILE AND SYLVITE_KERNELS_FROM)
    message(FATAL_ERROR "SYLVITE_PROFILE cannot change the finished kernels of SYLVITE_KERNELS_FROM")
endif()

# Records one variant of one row.
function(sylvite_record_kernel)
    cmake_parse_arguments(PARSE_ARGV 0 row "" "NAME;VARIANT;EXECUTABLE;GENERATOR"
                          "FORM_OF;FEATURES;PARAMS;KNOBS")
    set_property(DIRECTORY APPEND PROPERTY SYLVITE_RECORDED ${row_VARIANT}:${row_NAME})
    foreach(part IN ITEMS FEATURES KNOBS)
        set_property(DIRECTORY APPEND_STRING PROPERTY SYLVITE_TABLE
            "set_property(GLOBAL PROPERTY SYLVITE_${part}_${row_VARIANT}_${row_NAME} ${row_${part}})\n")
    endforeach()
    list(JOIN row_FEATURES "-" features)
    list(JOIN row_PARAMS " " parameters)
    list(JOIN row_KNOBS " " knobs)
    string(CONFIGURE [[
    {"name": "@row_NAME@", "variant": "@row_VARIANT@", "form_of": "@row_FORM_OF@",
     "executable": "$<TARGET_FILE:@row_EXECUTABLE@>", "generator": "@row_GENERATOR@",
     "target": "@Halide_CMAKE_TARGET@-@features@-no_runtime",
     "parameters": "@parameters@", "knobs": "@knobs@"}]] json @ONLY)
    set_property(DIRECTORY APPEND PROPERTY SYLVITE_JSON_ROWS "${json}")
endfunction()

function(sylvite_write_kernel_table)
    # Kernels come and go between releases, and an old profile must still load.
    get_directory_property(recorded SYLVITE_RECORDED)
    list(TRANSFORM sylvite_profile_settings REPLACE ":[^:]*$" "" OUTPUT_VARIABLE unknown)
    list(TRANSFORM recorded REPLACE ":.*" "" OUTPUT_VARIABLE built_variants)
    list(REMOVE_DUPLICATES built_variants)
    list(JOIN built_variants "|" built_variants)
    list(FILTER unknown INCLUDE REGEX "^(${built_variants}):")
    list(REMOVE_ITEM unknown ${recorded})
    if(unknown)
        list(REMOVE_DUPLICATES unknown)
        list(TRANSFORM unknown REPLACE "^(.*):(.*)$" " variants.\\1.kernels.\\2\n")
        message(WARNING " Ignoring what the profile says of kernels that this release lacks:\n" ${unknown})
    endif()

    get_directory_property(table SYLVITE_TABLE)
    file(CONFIGURE OUTPUT SylviteTable.cmake CONTENT "${table}" @ONLY)
    include("${CMAKE_CURRENT_BINARY_DIR}/SylviteTable.cmake")
    # The tuner works on a tree with generators of its own and one configuration.
    if(SYLVITE_KERNELS_FROM OR CMAKE_CONFIGURATION_TYPES)
        return()
    endif()

    set(compiler_flags "${CMAKE_C_FLAGS}")
    if(CMAKE_C_COMPILER_TARGET)
        string(APPEND compiler_flags " --target=${CMAKE_C_COMPILER_TARGET}")
    endif()
    if(CMAKE_SYSROOT)
        string(APPEND compiler_flags " '--sysroot=${CMAKE_SYSROOT}'")
    endif()
    string(REGEX REPLACE "([\"\\])" "\\\\\\1" compiler_flags "${compiler_flags}")
    get_directory_property(rows SYLVITE_JSON_ROWS)
    list(JOIN rows ",\n" rows)
    string(CONFIGURE [[
{
  "sylvite": "@PROJECT_VERSION@", "halide": "@HalideHelpers_VERSION@",
  "compiler": "@CMAKE_C_COMPILER@", "compiler_flags": "@compiler_flags@",
  "plugins": "$<$<TARGET_EXISTS:Halide::Adams2019>:$<TARGET_FILE_DIR:Halide::Adams2019>>",
  "kernels": [
@rows@
  ]
}
]] json @ONLY)
    file(GENERATE OUTPUT kernels.json CONTENT "${json}")
endfunction()
