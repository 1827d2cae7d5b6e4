# Programs built on the public interface. The library itself reads no files.
add_subdirectory(tool)
