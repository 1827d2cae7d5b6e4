add_library(coo_test_support STATIC entries.cpp)
target_link_libraries(coo_test_support PUBLIC sylvite_test_support)

sylvite_test(coo SOURCES coalesce_test.cpp queries_test.cpp quicksort_test.cpp sort_test.cpp
             LIBRARIES coo_test_support)
sylvite_test(coo_parallel THREADED SOURCES copying_test.cpp parallel_test.cpp LIBRARIES coo_test_support)
sylvite_test(coo_memory SOURCES memory_test.cpp)
