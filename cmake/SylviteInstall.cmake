# The installed package and its archive. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Sylvite")
set(staging_dir "${PROJECT_BINARY_DIR}/package")

install(TARGETS sylvite sylvite_shared EXPORT SylviteTargets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/sylvite")
if(TARGET sylvite_tool)
    install(TARGETS sylvite_tool)
endif()

install(EXPORT SylviteTargets NAMESPACE Sylvite:: DESTINATION "${package_dir}")
set(algorithms_dir "${CMAKE_INSTALL_DATADIR}/sylvite")
file(RELATIVE_PATH package_to_algorithms "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/Sylvite"
     "${CMAKE_INSTALL_FULL_DATADIR}/sylvite")
configure_file(cmake/package/SylviteConfig.cmake.in "${staging_dir}/SylviteConfig.cmake" @ONLY)
write_basic_package_version_file("${staging_dir}/SylviteConfigVersion.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(FILES "${staging_dir}/SylviteConfig.cmake" "${staging_dir}/SylviteConfigVersion.cmake"
        DESTINATION "${package_dir}")

# The component `algorithms`: the sources from which a user's build makes its generators.
install(DIRECTORY generators schedules DESTINATION "${algorithms_dir}"
        FILES_MATCHING PATTERN *.h PATTERN *.hpp PATTERN *.cpp PATTERN *.json PATTERN llvm_stage.py)
install(DIRECTORY runtime DESTINATION "${algorithms_dir}" FILES_MATCHING PATTERN *.h
        REGEX "runtime/(coo|include|ops|python)$" EXCLUDE)
install(DIRECTORY apps/tune DESTINATION "${algorithms_dir}/apps"
        PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
find_path(SYLVITE_JSON_INCLUDE_DIR nlohmann/json.hpp CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
install(DIRECTORY "${SYLVITE_JSON_INCLUDE_DIR}/nlohmann" DESTINATION "${algorithms_dir}/third_party")
install(FILES cmake/SylviteAddKernel.cmake cmake/SylviteHalide.cmake cmake/SylviteKernels.cmake
        cmake/SylviteAddOperations.cmake cmake/SylviteTuning.cmake DESTINATION "${package_dir}")

# pkg-config. -lsylvite finds the shared library first, so the static one has a file of its own.
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(system_flags ${sylvite_cxx_runtime} ${CMAKE_DL_LIBS})
list(TRANSFORM system_flags PREPEND -l REGEX "^[^-/]")
list(JOIN system_flags " " system_flags)
function(sylvite_install_pkg_config name libs private_libs)
    configure_file(cmake/package/sylvite.pc.in "${staging_dir}/${name}.pc" @ONLY)
    install(FILES "${staging_dir}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
sylvite_install_pkg_config(sylvite [[-L${libdir} -lsylvite]] "${system_flags} -pthread")
sylvite_install_pkg_config(sylvite-static "\${libdir}/libsylvite.a ${system_flags} -pthread" "")

if(PROJECT_IS_TOP_LEVEL)
    # Only the archive has this file, which would be litter in /usr/local.
    configure_file(cmake/package/archive.cmake.in "${staging_dir}/CMakeLists.txt" @ONLY)
    install(FILES "${staging_dir}/CMakeLists.txt" DESTINATION . COMPONENT archive EXCLUDE_FROM_ALL)
    set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};Unspecified;/"
                                     "${PROJECT_BINARY_DIR};${PROJECT_NAME};archive;/")
    set(CPACK_GENERATOR TGZ)
    set(CPACK_STRIP_FILES ON)
    string(TOLOWER "sylvite-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
           CPACK_PACKAGE_FILE_NAME)
    include(CPack)
endif()
