# Writes forwarders.cpp: for each kernel a function of the same name that calls through its slot.
file(READ kernel_headers.txt headers)
set(functions "")
set(slots "")
set(index 0)
foreach(header IN LISTS headers)
    get_filename_component(symbol "${header}" NAME_WE)
    file(STRINGS "${header}" prototype REGEX "^int ${symbol}\\(")
    string(REGEX MATCH "\\([^)]*\\)" parameters "${prototype}")
    string(REGEX REPLACE "[^(,]*[ *]([A-Za-z0-9_]+)" "\\1" arguments "${parameters}")
    string(APPEND functions "extern \"C\" int ${symbol}${parameters} {\n"
                            "    return slots[${index}].use<decltype(${symbol})>()${arguments};\n}\n")
    string(APPEND slots "    {\"${symbol}\"},\n")
    math(EXPR index "${index} + 1")
endforeach()
file(WRITE forwarders.cpp "#include <cstdint>\n#include \"slots.h\"\nstruct halide_buffer_t;\n"
     "namespace sylvite::tune {\nstd::vector<Slot> slots = {\n${slots}};\n${functions}}\n")
