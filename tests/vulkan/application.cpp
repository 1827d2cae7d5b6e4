#include "application.h"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <optional>

#include "support/system.h"
#include "vulkan/device.h"

namespace sylvite::testing {
namespace {

using internal::vulkan::described;

constexpr int64_t kMargin = 256;

std::optional<Application> application;
std::optional<Context> shared_context;

// Closes the device while a complaint about a leaked object can still fail the run.
struct Cleanup : ::testing::Environment {
    void TearDown() override {
        shared_context.reset();
        application.reset();
    }
};
const auto *const cleanup = ::testing::AddGlobalTestEnvironment(new Cleanup);

VKAPI_ATTR VkBool32 VKAPI_CALL complain(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                        VkDebugUtilsMessageTypeFlagsEXT,
                                        const VkDebugUtilsMessengerCallbackDataEXT *data, void *) {
    ADD_FAILURE() << data->pMessage;
    return VK_FALSE;
}

void require(VkResult result, const char *action) {
    if (result != VK_SUCCESS) {
        throw std::runtime_error(std::string("could not ") + action + ": " +
                                 std::to_string(result));
    }
}

}  // namespace

#define INSTANCE_FUNCTION(name) \
    reinterpret_cast<PFN_##name>(handles.get_instance_proc_addr(handles.instance, #name))

Application &Application::get() { return application ? *application : application.emplace(); }

Application::Application(bool validated) : validated_(validated) {
    create_instance();
    create_device();
}

void Application::create_instance() {
    handles.get_instance_proc_addr = internal::vulkan::system_loader();
    const char *layer = "VK_LAYER_KHRONOS_validation";
    const std::array<const char *, 2> extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                                    VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    const auto synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    auto checks = described<VkValidationFeaturesEXT>(VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT);
    checks.enabledValidationFeatureCount = 1;
    checks.pEnabledValidationFeatures = &synchronisation;
    auto about = described<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    about.apiVersion = VK_API_VERSION_1_1;
    auto info = described<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pNext = validated_ ? &checks : nullptr;
    info.pApplicationInfo = &about;
    info.enabledLayerCount = validated_ ? 1 : 0;
    info.ppEnabledLayerNames = &layer;
    info.enabledExtensionCount = validated_ ? extensions.size() : 1;
    info.ppEnabledExtensionNames = extensions.data();
    require(INSTANCE_FUNCTION(vkCreateInstance)(&info, nullptr, &handles.instance),
            "start Vulkan with its validation layers");
    vk.load(handles.get_instance_proc_addr, handles.instance);

    auto messenger = described<VkDebugUtilsMessengerCreateInfoEXT>(
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT);
    messenger.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    messenger.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                            VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT;
    messenger.pfnUserCallback = complain;
    require(INSTANCE_FUNCTION(vkCreateDebugUtilsMessengerEXT)(handles.instance, &messenger, nullptr,
                                                              &messenger_),
            "listen to the layers");
}

void Application::create_device() {
    const vulkan::DeviceInfo wanted = vulkan::list_devices().at(0);
    std::array<VkPhysicalDevice, 16> devices{};
    uint32_t count = devices.size();
    vk.EnumeratePhysicalDevices(handles.instance, &count, devices.data());
    handles.physical_device =
        *std::find_if(devices.begin(), devices.begin() + count, [&](auto device) {
            return std::strcmp(internal::vulkan::describe(vk, device).name, wanted.name) == 0;
        });
    handles.features = wanted.features;
    const auto has = [&](uint32_t feature) { return (wanted.features & feature) != 0; };

    // Exactly what vulkan.h says that those need.
    auto int8 = described<VkPhysicalDeviceShaderFloat16Int8Features>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES);
    int8.shaderInt8 = VK_TRUE;
    auto storage8 = described<VkPhysicalDevice8BitStorageFeatures>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES);
    storage8.pNext = &int8;
    storage8.storageBuffer8BitAccess = VK_TRUE;
    auto storage16 = described<VkPhysicalDevice16BitStorageFeatures>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES);
    storage16.pNext = has(SYLVITE_VULKAN_FEATURE_8BIT) ? &storage8 : nullptr;
    VkPhysicalDeviceFeatures core{};
    storage16.storageBuffer16BitAccess = core.shaderInt16 = has(SYLVITE_VULKAN_FEATURE_16BIT);
    core.shaderInt64 = core.shaderFloat64 = has(SYLVITE_VULKAN_FEATURE_F64);
    std::vector<const char *> extensions;
    if (has(SYLVITE_VULKAN_FEATURE_8BIT)) {
        extensions = {VK_KHR_8BIT_STORAGE_EXTENSION_NAME,
                      VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME};
    }
    if (!internal::vulkan::is_held_to_baseline() &&
        internal::vulkan::has_extension(vk, handles.physical_device,
                                        VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME)) {
        extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
        handles.float_controls = 1;
    }

    const float priority = 1;
    auto queue = described<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;
    auto info = described<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = &storage16;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.enabledExtensionCount = extensions.size();
    info.ppEnabledExtensionNames = extensions.data();
    info.pEnabledFeatures = &core;
    require(vk.CreateDevice(handles.physical_device, &info, nullptr, &handles.device),
            "open the device");
    vk.load(handles.device);
    vk.GetDeviceQueue(handles.device, 0, 0, &handles.queue);
}

Application::~Application() {
    vk.DestroyDevice(handles.device, nullptr);
    INSTANCE_FUNCTION(vkDestroyDebugUtilsMessengerEXT)(handles.instance, messenger_, nullptr);
    // The last instance would take the driver and the layers with it, and LeakSanitizer would then
    // report whatever their global variables held.
    if (!validated_) {
        vk.DestroyInstance(handles.instance, nullptr);
    }
}

Context Application::import(const sylvite_vulkan_device &device) {
    sylvite_context *created = nullptr;
    check(sylvite_vulkan_context_import(&device, &created));
    return Context(created);
}

OnDevice::OnDevice(sylvite_context *context, const TestTensor &host, int64_t shift)
    : host_(host), measured_("host", host.view()),
      start_(kMargin + (shift * measured_.element_size())),
      buffer_(context, start_ + measured_.end_offset() - measured_.lowest_offset() + kMargin),
      view_(*host.view()) {
    std::vector<char> bytes(buffer_.size(), '\xFF');
    std::copy(measured_.data() + measured_.lowest_offset(),
              measured_.data() + measured_.end_offset(), bytes.begin() + start_);
    buffer_.write(bytes.data(), buffer_.size());
    view_.data = nullptr;
    view_.buffer = buffer_;
    view_.byte_offset = start_ - measured_.lowest_offset();
}

void OnDevice::fetch() const {
    std::vector<char> bytes(buffer_.size());
    buffer_.read(bytes.data(), buffer_.size());
    std::copy(bytes.begin() + start_, bytes.end() - kMargin,
              measured_.data() + measured_.lowest_offset());
    EXPECT_EQ(std::count(bytes.begin(), bytes.begin() + start_, '\xFF'), start_);
    EXPECT_EQ(std::count(bytes.end() - kMargin, bytes.end(), '\xFF'), kMargin);
    EXPECT_TRUE(host_.gaps_untouched());
}

sylvite_context *VulkanTest::context() {
    if (!shared_context) {
        shared_context = Application::import(Application::get().handles);
    }
    return *shared_context;
}

internal::vulkan::Gpu &VulkanTest::gpu() {
    return internal::vulkan::VulkanDevice::of("context", context()).session()->gpu;
}

bool VulkanTest::can_run(sylvite_dtype type) {
    if (type != SYLVITE_F64 || gpu().has(SYLVITE_VULKAN_FEATURE_F64)) {
        return true;
    }
    const ::testing::TestInfo &test = *::testing::UnitTest::GetInstance()->current_test_info();
    static const ::testing::TestInfo *told = nullptr;
    if (std::exchange(told, &test) != &test) {
        std::cout << "[  SKIPPED ] the f64 cases of " << test.test_suite_name() << "."
                  << test.name() << ": the device lacks shaderFloat64\n";
    }
    return false;
}

std::vector<sylvite_dtype> VulkanTest::runnable_types(std::vector<sylvite_dtype> types) {
    types.erase(std::remove_if(types.begin(), types.end(), std::not_fn(can_run)), types.end());
    return types;
}

HeldToBaseline::HeldToBaseline(const char *limits) {
    Application::get();  // So that the tests that follow have the device as it is.
    const char *before = std::getenv(kVariable);
    before_ = before != nullptr ? before : "";
    set_variable(kVariable, limits);
}

HeldToBaseline::~HeldToBaseline() { set_variable(kVariable, before_.c_str()); }

void VulkanTest::pretend(Scale scale) {
    static const internal::vulkan::Limits real = gpu().limits;
    gpu().limits = real;
    if (scale == Scale::kSeveralItems) {
        gpu().limits.least_for_items = 0;
    } else if (scale == Scale::kTinyLimits) {
        gpu().limits = {36864, 256, 3, std::min<int64_t>(real.workgroup_size, 256)};
    }
}

std::string scale_name(const ::testing::TestParamInfo<Scale> &info) {
    return std::array{"AsItIs", "SeveralItems", "TinyLimits"}[static_cast<int>(info.param)];
}

void expect_error(sylvite_status status, const std::string &text,
                  const std::function<void()> &call) {
    try {
        call();
        ADD_FAILURE() << "no error; expected: " << text;
    } catch (const Error &error) {
        EXPECT_EQ(error.status(), status) << error.what();
        EXPECT_NE(std::string(error.what()).find(text), std::string::npos) << error.what();
    }
}

}  // namespace sylvite::testing

// The synchronisation checks leak their own records of submissions.
extern "C" const char *__lsan_default_suppressions() {  // NOLINT(bugprone-reserved-identifier)
    return "leak:libVkLayer_khronos_validation.so\nleak:libLLVM\n";
}

#if defined(__SANITIZE_ADDRESS__)
// Keeps layers and drivers mapped until exit. Once they are unloaded, LeakSanitizer can neither
// match the name above nor see what their globals still hold.
extern "C" int dlclose(void * /*library*/) noexcept { return 0; }
#endif
