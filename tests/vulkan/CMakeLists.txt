find_package(SPIRV-Tools REQUIRED)

sylvite_test(vulkan
    SOURCES application.cpp driver_test.cpp elementwise_test.cpp interop_test.cpp other_devices_test.cpp
            runtime_test.cpp shuffle_test.cpp sums_test.cpp
    LIBRARIES sylvite_vulkan_headers sylvite_kernels SPIRV-Tools-static)

# The tests' own instance turns the layers on itself. This covers the instances that Sylvite makes.
add_test(NAME vulkan_own_device COMMAND vulkan_test --gtest_filter=Runtime.ListsDevices*)
set_tests_properties(vulkan_own_device PROPERTIES
    ENVIRONMENT "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation;VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning|Performance)")
