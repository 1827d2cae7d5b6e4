cmake_minimum_required(VERSION 3.22)
project(Embeddings LANGUAGES C CXX)

find_package(sylvite REQUIRED CONFIG)  # Gradle makes this from the Prefab package.

add_library(embeddings SHARED embeddings.c)
target_link_libraries(embeddings PRIVATE sylvite::sylvite)
target_link_options(embeddings PRIVATE LINKER:-z,max-page-size=16384)
