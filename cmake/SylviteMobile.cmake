# The packages that apps consume, in dist/. An architecture is one build, so each build adds its
# library to a folder beside the build trees and packs all that are there.
set(dist "${PROJECT_SOURCE_DIR}/dist")
cmake_path(GET PROJECT_BINARY_DIR PARENT_PATH builds)
set(headers "${PROJECT_SOURCE_DIR}/runtime/include")

if(ANDROID)
    # Prefab. The library holds its own copy of libc++ and exports only C, so it asks for no STL.
    set(aar "${builds}/aar")
    set(module "${aar}/prefab/modules/sylvite")
    set(abi "${module}/libs/android.${CMAKE_ANDROID_ARCH_ABI}")
    configure_file(cmake/package/AndroidManifest.xml.in "${aar}/AndroidManifest.xml" @ONLY)
    file(CONFIGURE OUTPUT "${aar}/prefab/prefab.json" @ONLY CONTENT
         [[{"schema_version": 2, "name": "sylvite", "version": "@PROJECT_VERSION@", "dependencies": []}]])
    file(CONFIGURE OUTPUT "${module}/module.json" CONTENT [[{"export_libraries": []}]])
    file(CONFIGURE OUTPUT abi.json @ONLY CONTENT
         [[{"abi": "@CMAKE_ANDROID_ARCH_ABI@", "api": @ANDROID_PLATFORM_LEVEL@, "ndk": @ANDROID_NDK_MAJOR@, "stl": "none", "static": false}]])
    add_custom_target(sylvite_aar ALL DEPENDS sylvite_shared WORKING_DIRECTORY "${aar}" VERBATIM
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${abi}" "${dist}"
        COMMAND "${CMAKE_COMMAND}" -E copy_directory "${headers}" "${module}/include"
        COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_BINARY_DIR}/abi.json" "${abi}"
        COMMAND "${CMAKE_STRIP}" --strip-unneeded -o "${abi}/libsylvite.so" $<TARGET_FILE:sylvite_shared>
        COMMAND "${CMAKE_COMMAND}" -E tar cf "${dist}/sylvite.aar" --format=zip AndroidManifest.xml prefab
        COMMAND "${CMAKE_COMMAND}" -E echo "Packaged ${CMAKE_ANDROID_ARCH_ABI} in ${dist}/sylvite.aar")
elseif(IOS)
    set(slices "${builds}/xcframework")
    cmake_path(GET PROJECT_BINARY_DIR FILENAME slice)
    add_custom_target(sylvite_xcframework ALL DEPENDS sylvite VERBATIM
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${slices}/${slice}"
        COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:sylvite> "${slices}/${slice}"
        COMMAND "${CMAKE_COMMAND}" "-DSLICES=${slices}" "-DHEADERS=${headers}"
                "-DOUTPUT=${dist}/Sylvite.xcframework"
                -P "${PROJECT_SOURCE_DIR}/cmake/package/xcframework.cmake")
endif()
