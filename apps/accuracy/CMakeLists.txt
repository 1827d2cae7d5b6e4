find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(SYLVITE_MPFR mpfr REQUIRED)
find_library(SYLVITE_GMP gmp REQUIRED)

# The oracle and the inputs, which the tests use too.
add_library(sylvite_accuracy_survey STATIC oracle.cpp regions.cpp survey.cpp)
target_include_directories(sylvite_accuracy_survey PUBLIC ..)
target_link_libraries(sylvite_accuracy_survey PUBLIC sylvite sylvite_warnings fmt::fmt-header-only
                      PRIVATE ${SYLVITE_MPFR} ${SYLVITE_GMP})

add_executable(sylvite_accuracy main.cpp speed.cpp)
target_link_libraries(sylvite_accuracy PRIVATE sylvite_accuracy_survey CLI11::CLI11 Threads::Threads)
set_target_properties(sylvite_accuracy PROPERTIES OUTPUT_NAME sylvite-accuracy)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
