# libFuzzer programs in the fuzz preset. Other builds only compile them, so that they keep up.
if(SYLVITE_SANITIZE MATCHES fuzzer)
    add_executable(npy_header_fuzz npy_header_fuzz.cpp)
    target_link_options(npy_header_fuzz PRIVATE -fsanitize=fuzzer)
else()
    add_library(npy_header_fuzz OBJECT npy_header_fuzz.cpp)
endif()
target_link_libraries(npy_header_fuzz PRIVATE sylvite_tool_commands)
