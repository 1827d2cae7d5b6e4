# cmake -DSLICES=<folder> -DHEADERS=<folder> -DOUTPUT=<xcframework> -P xcframework.cmake
file(GLOB libraries "${SLICES}/*/libsylvite.a")
set(arguments "")
foreach(library IN LISTS libraries)
    list(APPEND arguments -library "${library}" -headers "${HEADERS}")
endforeach()
file(REMOVE_RECURSE "${OUTPUT}")
execute_process(COMMAND xcodebuild -create-xcframework ${arguments} -output "${OUTPUT}"
                COMMAND_ERROR_IS_FATAL ANY)
