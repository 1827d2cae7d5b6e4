// What makes every driver alike: its scalar arithmetic, narrow elements and number of buffers.

#include <spirv-tools/libspirv.hpp>

#include <cmath>
#include <cstring>

#include "application.h"
#include "kernels/all.h"
#include "vulkan/device.h"
#include "vulkan/shader.h"

namespace sylvite::testing {
namespace {

#define SHADERS_OF(unit) SYLVITEK_SHADERS_OF_##unit
internal::vulkan::ShaderRow *const kAllShaders[] = {SYLVITEK_FOR_EACH_UNIT(SHADERS_OF)};

using internal::vulkan::Shader;

std::string disassembled(const Shader &shader, uint32_t traits) {
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_1);
    tools.SetMessageConsumer([&](auto, auto, auto, const char *message) {
        ADD_FAILURE() << shader.name << " with traits " << traits << ": " << message;
    });
    const std::vector<uint32_t> spirv = internal::vulkan::spirv_of(shader, traits);
    std::string text;
    EXPECT_TRUE(tools.Validate(spirv) &&
                tools.Disassemble(spirv, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER));
    return text;
}

bool says(const std::string &text, const std::string &words) {
    return text.find(words) != std::string::npos;
}

TEST(Shaders, AreValidAndNeedNoFeatureUnlessTheyHoldF64) {
    for (internal::vulkan::ShaderRow *row : kAllShaders) {
        for (const Shader *shader = row(); shader != nullptr; shader = shader->portable) {
            disassembled(*shader, UINT32_MAX);
            const std::string plain = disassembled(*shader, 0);
            const bool is_f64 = says(shader->name, "f64");
            EXPECT_TRUE(is_f64 || plain.find("OpCapability") == plain.rfind("OpCapability"))
                << shader->name;
            EXPECT_FALSE(says(plain, "OpExtension") || says(plain, "Binding 4")) << shader->name;
            const int size =
                shader->is_flexible != 0 ? device::kPortableWorkgroup : shader->workgroup_size;
            EXPECT_TRUE(says(plain, "LocalSize " + std::to_string(size) + " 1 1")) << shader->name;
        }
    }
}

TEST(Shaders, AskForEachFloatControlThatTheDeviceHas) {
    const Shader &shader = *internal::vulkan::shaders::probe_scalars();
    for (const auto &[trait, mode] : {std::pair{device::kKeepsSubnormalsF32, "DenormPreserve 32"},
                                      {device::kKeepsSpecialsF32, "SignedZeroInfNanPreserve 32"},
                                      {device::kRoundsToNearestF32, "RoundingModeRTE 32"}}) {
        EXPECT_TRUE(says(disassembled(shader, trait), mode));
        EXPECT_FALSE(says(disassembled(shader, ~trait), mode));
    }
}

float from_bits(uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

bool is_same(float a, float b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// The inputs of the kernel probe_scalars.
struct Operands {
    std::vector<float> a, b, c;
    std::vector<int16_t> m;
    std::vector<uint8_t> n;

    explicit Operands(size_t count) {
        std::vector<float> specials = {NAN};
        for (const float value : {0.F, 0x1p-149F, 0x1.fffffcp-127F, 0x1p-126F, 0x1p-75F, 1.F,
                                  0x1.fffffep0F, 3.F, 0x1p64F, 0x1.fffffep127F, HUGE_VALF}) {
            specials.insert(specials.end(), {value, -value});
        }
        for (const float x : specials) {
            for (const float y : specials) {
                for (const float z : specials) {
                    add(x, y, z);
                }
            }
        }
        while (a.size() < count) {
            add_awkward();
        }
    }

private:
    void add(float x, float y, float z) {
        a.push_back(x);
        b.push_back(y);
        c.push_back(z);
        m.push_back(static_cast<int16_t>(random_()));
        n.push_back(static_cast<uint8_t>(random_()));
    }

    // With runs of zeros or ones, which make ties and long carries.
    float number(int64_t lowest_field, int64_t highest_field) {
        auto bits = static_cast<uint32_t>(random_());
        const uint32_t run = (0x7FFFFFU >> random_() % 24) & (~0U << random_() % 3);
        bits = std::array{bits, bits | run, bits & ~run}[random_() % 3];
        const auto field = static_cast<uint32_t>(random_int(random_, lowest_field, highest_field));
        return from_bits((bits & 0x807FFFFF) | field << 23);
    }

    void add_awkward() {
        const float x = number(0, 254);
        const float y = random_() % 2 == 0 ? number(0, 254) : number(100, 150);
        const float near = number(127, 127);
        const auto ulps = static_cast<float>(random_int(random_, -2, 2));
        switch (random_() % 6) {
        case 0: return add(x, y, number(0, 254));
        case 1: return add(x, y, -x * y * (1 + (ulps * 0x1p-23F)));  // Cancels.
        case 2: return add(x, y, std::ldexp(x * y * near, random_int(random_, -55, 30)));
        case 3:  // The product is nearly half a unit of the sum, which two roundings make a tie.
            return add(1 + (ulps * 0x1p-23F),
                       std::ldexp(1 - (ulps * 0x1p-23F), exponent_of(x) - 24), x);
        case 4:
            return add(static_cast<float>((near + 0x1p-24) * y), y, x);  // A quotient near a tie.
        default: return add(static_cast<float>(std::pow(y * (1 + 0x1p-24), 2)), x, y);  // A root.
        }
    }

    static int exponent_of(float value) { return value == 0 ? 0 : std::ilogb(value); }

    Random random_{19};
};

class Scalars : public VulkanTest {
protected:
    static constexpr size_t kCount = 100001;  // Which ends in the middle of a word.

    // `own_fma` says whether to let the driver's Fma stand, if it is fused.
    static void expect_exact(const sylvite_vulkan_device &handles, bool own_fma) {
        static const Operands in(kCount);
        const Context context = Application::import(handles);
        internal::vulkan::Session &session =
            *internal::vulkan::VulkanDevice::of("context", context).session();
        internal::vulkan::Arithmetic &arithmetic = session.gpu.arithmetic;
        arithmetic.fused_f32 = arithmetic.fused_f32 && own_fma;

        std::vector<float> real(3 * kCount);
        std::vector<int16_t> shorts(kCount + 1, 7);
        std::vector<uint8_t> bytes(kCount + 3, 7);
        std::vector<internal::vulkan::SharedBuffer> buffers;
        internal::vulkan::Bindings ranges;
        const auto bind = [&](const auto &values, size_t count) {
            const auto size = static_cast<int64_t>(values.size() * sizeof values[0]);
            session.write(*buffers.emplace_back(session.memory.allocate(size)), 0, values.data(),
                          size);
            ranges.push_back(
                {buffers.back()->handle, 0, static_cast<int64_t>(count * sizeof values[0])});
        };
        bind(real, 3 * kCount);
        bind(shorts, kCount);
        bind(bytes, kCount);
        for (const std::vector<float> *values : {&in.a, &in.b, &in.c}) {
            bind(*values, kCount);
        }
        bind(in.m, kCount);
        bind(in.n, kCount);
        const Shader &shader =
            runnable(internal::vulkan::shaders::probe_scalars, session.gpu.limits);
        device::Arguments arguments{};
        arguments.item_extent = kCount;
        const auto groups = static_cast<uint32_t>((kCount / shader.workgroup_size) + 1);
        session.run([&](internal::vulkan::Recorder &recorder) {
            recorder.dispatch(shader, {}, arguments, ranges, {groups, 1, 1});
        });
        session.read(*buffers[0], 0, real.data(), buffers[0]->size);
        session.read(*buffers[1], 0, shorts.data(), buffers[1]->size);
        session.read(*buffers[2], 0, bytes.data(), buffers[2]->size);

        for (size_t i = 0; i < kCount; ++i) {
            const auto [a, b, c] = std::array{in.a[i], in.b[i], in.c[i]};
            const auto text = [&, a = a, b = b, c = c] {
                std::ostringstream stream;
                stream << std::hexfloat << a << ", " << b << ", " << c << " gave " << real[3 * i]
                       << ", " << real[(3 * i) + 1] << ", " << real[(3 * i) + 2];
                return stream.str();
            };
            const bool is_left_to_driver =
                arithmetic.fused_f32 || !std::isfinite(a) || !std::isfinite(b) || a == 0 || b == 0;
            const bool may_flush = is_left_to_driver && !arithmetic.keeps_subnormals_f32 &&
                                   (is_tiny(a) || is_tiny(b) || is_tiny(c) ||
                                    is_tiny(std::fma(double{a}, double{b}, double{c})));
            ASSERT_TRUE(may_flush || is_same(real[3 * i], std::fma(a, b, c))) << text();
            ASSERT_TRUE(is_same(real[(3 * i) + 1], a / b)) << text();
            ASSERT_TRUE(is_same(real[(3 * i) + 2], std::sqrt(a))) << text();
            ASSERT_EQ(shorts[i], std::min<int>(static_cast<int16_t>(in.m[i] * 3) >> 2,
                                               static_cast<int8_t>(in.n[i])));
            ASSERT_EQ(bytes[i], static_cast<uint8_t>(~in.n[i] + in.m[i]) >> 1);
        }
        EXPECT_EQ(shorts.back(), 7);
        EXPECT_EQ(std::count(bytes.begin() + kCount, bytes.end(), 7), 3);
    }

    static bool is_tiny(double value) { return value != 0 && std::abs(value) < 0x1p-126; }
};

TEST_F(Scalars, AreThoseOfTheCpuOnTheDeviceAsItIs) {
    expect_exact(Application::get().handles, true);
}

TEST_F(Scalars, AreThoseOfTheCpuWithNoFeatureFourBuffersAndNoFusedFma) {
    const HeldToBaseline held;
    expect_exact(Application::get().handles, false);
}

TEST_F(Scalars, AnUnknownSetOfLimitsIsRefused) {
    const HeldToBaseline held("phone");
    expect_error(SYLVITE_RUNTIME_ERROR, "must be baseline or device", vulkan::list_devices);
}

}  // namespace
}  // namespace sylvite::testing
