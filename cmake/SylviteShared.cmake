# libsylvite.so, from the same objects as the static library. Included by runtime/CMakeLists.txt.
get_target_property(library_sources sylvite SOURCES)
add_library(sylvite_shared SHARED ${library_sources})
add_library(Sylvite::shared ALIAS sylvite_shared)
add_dependencies(sylvite_shared sylvite)
target_include_directories(sylvite_shared PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
get_target_property(system_libraries sylvite LINK_LIBRARIES)
target_link_libraries(sylvite_shared PRIVATE ${system_libraries})
set_target_properties(sylvite_shared PROPERTIES OUTPUT_NAME sylvite EXPORT_NAME shared
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(NOT SYLVITE_INSTALL)
    set_target_properties(sylvite_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(APPLE AND SYLVITE_ZIG)  # Its linker cannot limit the exports.
    target_link_options(sylvite_shared PRIVATE LINKER:-dead_strip)
elseif(APPLE)
    target_link_options(sylvite_shared PRIVATE LINKER:-exported_symbol,_sylvite_* LINKER:-dead_strip
                        LINKER:-exported_symbol,_sylvitek_run* LINKER:-exported_symbol,_sylvitek_describe
                        LINKER:-exported_symbol,_sylvitek_*conversion)
else()
    # Hidden visibility covers neither the generated kernels nor the standard library's templates.
    # The pool's threads run until the process ends, so dlclose must leave their code mapped.
    set(exports "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
    file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: sylvite_*; sylvitek_run*; sylvitek_describe; sylvitek_*conversion; local: *; };\n")
    target_link_options(sylvite_shared PRIVATE "LINKER:--version-script=${exports}"
                        LINKER:--gc-sections $<$<NOT:$<BOOL:${WIN32}>>:LINKER:-z,nodelete>)
endif()
if(ANDROID)
    target_link_options(sylvite_shared PRIVATE LINKER:-z,max-page-size=16384)
endif()
