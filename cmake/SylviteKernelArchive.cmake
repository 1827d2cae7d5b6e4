# The whole of a build with SYLVITE_KERNELS_ONLY: the generated kernels, without the runtime.
get_target_property(kernel_objects sylvite_kernels SYLVITE_OBJECTS)
set_source_files_properties(${kernel_objects} PROPERTIES EXTERNAL_OBJECT ON GENERATED ON)
add_library(sylvite_kernel_archive STATIC ${kernel_objects})
add_dependencies(sylvite_kernel_archive sylvite_kernels)
set_target_properties(sylvite_kernel_archive PROPERTIES OUTPUT_NAME sylvite_kernels
                      LINKER_LANGUAGE C)

if(SYLVITE_MISSING_SDK)
    add_custom_target(sylvite_report ALL DEPENDS sylvite_kernel_archive VERBATIM
        COMMAND "${CMAKE_COMMAND}" -E echo "Built the kernels: $<TARGET_FILE:sylvite_kernel_archive>"
        COMMAND "${CMAKE_COMMAND}" -E echo
                "Not built: the runtime and the package, which need ${SYLVITE_MISSING_SDK}.")
endif()
