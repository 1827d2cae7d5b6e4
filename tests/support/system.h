// What tests ask of the operating system.
#pragma once

#include <cstddef>

namespace sylvite::testing {

// Address space that faults when touched. Throws std::bad_alloc.
char *reserve_pages(size_t bytes);

// Makes whole pages of it zeros that can be written, and that take memory only once they are.
void open_pages(char *first, size_t bytes);

void release_pages(char *first, size_t bytes);

// Of the environment. Sylvite takes an empty value for none.
void set_variable(const char *name, const char *value);

// Confines the calling thread, or on Windows the process, to one CPU, if the system can.
void pin_to_one_cpu();

}  // namespace sylvite::testing
