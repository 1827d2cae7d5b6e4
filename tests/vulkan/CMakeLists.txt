find_package(SPIRV-Tools REQUIRED)

sylvite_test(vulkan
    SOURCES application.cpp driver_test.cpp elementwise_test.cpp interop_test.cpp other_devices_test.cpp
            recipes_test.cpp runtime_test.cpp shuffle_test.cpp sums_test.cpp
    LIBRARIES sylvite_vulkan_headers sylvite_kernels SPIRV-Tools-static)
if(TARGET sylvite_accuracy_survey)
    target_sources(vulkan_test PRIVATE pow_test.cpp)
    target_link_libraries(vulkan_test PRIVATE sylvite_accuracy_survey)
endif()

# Once more as a phone would run them. SwiftShader takes over a second to compile a recipe for each
# layout, so the tests that try many layouts run there in part. docs/vulkan.md says how to run all.
find_file(SYLVITE_SWIFTSHADER vk_swiftshader_icd.json PATHS /usr/lib/chromium)
if(SYLVITE_SANITIZE)
    # A software driver's compiler allocates through the sanitizer too.
    set_tests_properties(vulkan PROPERTIES TIMEOUT 3600 COST 100)
else()
    add_test(NAME vulkan_swiftshader COMMAND vulkan_test --gtest_brief=1
        "--gtest_filter=-Shaders.*:*/SeveralItems:*/TinyLimits:Vulkan/Sums.*:NonFinite.*:Pow.Hard*")
    set_tests_properties(vulkan_swiftshader PROPERTIES COST 100 DISABLED $<NOT:$<BOOL:${SYLVITE_SWIFTSHADER}>>
        ENVIRONMENT "VK_DRIVER_FILES=${SYLVITE_SWIFTSHADER};SYLVITE_VULKAN_LIMITS=baseline;SYLVITE_TEST_CASES=0/23")
endif()

# Debian's lavapipe is old enough to go wrong where a shader's condition reads an unwritten value.
find_file(SYLVITE_SYSTEM_LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json PATHS /usr/share/vulkan/icd.d)
add_test(NAME vulkan_system_lavapipe COMMAND vulkan_test --gtest_brief=1 --gtest_filter=Recipes.Range)
set_tests_properties(vulkan_system_lavapipe PROPERTIES DISABLED $<NOT:$<BOOL:${SYLVITE_SYSTEM_LAVAPIPE}>>
    ENVIRONMENT "VK_DRIVER_FILES=${SYLVITE_SYSTEM_LAVAPIPE}")

# The tests' own instance turns the layers on itself. This covers the instances that Sylvite makes.
add_test(NAME vulkan_own_device COMMAND vulkan_test --gtest_filter=Runtime.ListsDevices*)
set_tests_properties(vulkan_own_device PROPERTIES
    ENVIRONMENT "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation;VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning|Performance)")
