// All that the tool asks of an operating system beyond standard C++. posix.cpp and windows.cpp each
// answer it. Paths are UTF-8 on Windows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace sylvite::tool::platform {

// ---- Files. A failure gives false or -1, and leaves its cause in errno. ----

using Descriptor = intptr_t;

Descriptor open_to_read(const std::string &path);
Descriptor open_to_write(const std::string &path);  // Which exists.

// Makes a new file, whose name replaces the XXXXXX at the end of `pattern`. It gets the permissions
// of the file `model` if there is one.
Descriptor create_to_write(std::string &pattern, const std::string &model);

// Each returns how many bytes it moved. The first two are safe from many threads.
int64_t read_at(Descriptor file, uint64_t offset, void *to, size_t size);
int64_t write_at(Descriptor file, uint64_t offset, const void *data, size_t size);
int64_t write(Descriptor file, const void *data, size_t size);

bool wait_for_disk(Descriptor file);
bool close(Descriptor file);

bool may_write(const std::string &path);

// `to` may be open for reading.
bool replace(const std::string &from, const std::string &to);

// ---- The end of the process ----

// Has `clean_up` run before a signal or Ctrl-C ends the process. It may call only `remove`.
void on_termination(void (*clean_up)());

// Holds that back while `step` runs.
void without_termination(const std::function<void()> &step);

// A file or an empty folder.
void remove(const char *path);

// ---- The rest ----

// Whether standard error is a terminal that takes escape sequences.
bool has_terminal();

// Hints.
void start_writing(int descriptor, uint64_t offset, uint64_t bytes);  // To the disk.
void use_huge_pages(void *start, size_t bytes);

}  // namespace sylvite::tool::platform
