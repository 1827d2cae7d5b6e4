#include "vulkan/shader.h"

#include <cstring>

namespace sylvite::internal::vulkan {
namespace {

std::vector<uint32_t> words_of(const Shader &shader) {
    std::vector<uint32_t> words;
    uint32_t word = 0;
    int shift = 0;
    for (uint32_t i = 0; i < shader.code_bytes; ++i) {
        word |= (shader.code[i] & 0x7FU) << shift;
        shift += 7;
        if (shader.code[i] < 0x80) {
            words.push_back(word);
            word = 0;
            shift = 0;
        }
    }
    return words;
}

constexpr uint32_t kFirstFormWord = offsetof(device::Arguments, form) / sizeof(uint32_t);
constexpr uint32_t kOneWord = offsetof(device::Arguments, one) / sizeof(uint32_t);

// Values that follow a call's kind rather than its size, and that spare the shader work.
bool is_worth_baking(uint32_t word, uint32_t value) {
    constexpr uint32_t kOneInF32 = 0x3F800000;
    return (word >= kFirstFormWord && word < kOneWord) || value <= 1 || value == kOneInF32;
}

}  // namespace

PushConstants split_parameters(const Shader &shader, const device::Constants &constants,
                               const device::Arguments &arguments, const uint32_t *scalars,
                               Specialisation &baked) {
    PushConstants pushed{};
    baked.resize(device::kConstantWords + (shader.is_flexible * shader.push_count));
    std::memcpy(baked.data(), &constants, sizeof constants);
    for (int i = 0; i < device::kConstantWords; ++i) {
        baked[i] *= (shader.constants_used >> i) & 1U;
    }
    std::array<uint32_t, device::kArgumentWords> words;
    std::memcpy(words.data(), &arguments, sizeof arguments);
    const auto value_of = [&](uint32_t i) {
        const uint32_t word = shader.pushed[i];
        return word < words.size() ? words[word] : scalars[word - words.size()];
    };
    if (shader.is_flexible == 0) {
        for (uint32_t i = 0; i < shader.push_count; ++i) {
            pushed[i] = value_of(i);
        }
        return pushed;
    }
    uint32_t slots = 0;
    const auto must_push = [&](uint32_t i) {
        return shader.pushed[i] == kOneWord ||
               (value_of(i) & ~uint32_t{device::kMaxPushWords - 1}) == device::kPushedCode;
    };
    // Once the push constants run out, the rest is baked too.
    for (const bool is_forced : {true, false}) {
        for (uint32_t i = 0; i < shader.push_count; ++i) {
            if (must_push(i) != is_forced) {
                continue;
            }
            uint32_t &word = baked[device::kConstantWords + i];
            word = value_of(i);
            if (slots < pushed.size() && (is_forced || !is_worth_baking(shader.pushed[i], word))) {
                pushed[slots] = word;
                word = device::kPushedCode + slots++;
            }
        }
    }
    return pushed;
}

std::vector<uint32_t> spirv_of(const Shader &shader, uint32_t traits) {
    constexpr int kHeaderWords = 5;
    constexpr uint32_t kOpNopWithOperand = 2U << 16;
    const std::vector<uint32_t> all = words_of(shader);
    auto at = all.begin() + kHeaderWords;
    std::vector<uint32_t> kept(all.begin(), at);
    device::Condition condition;
    while (at != all.end()) {
        const auto end = at + (*at >> 16);
        if (*at == kOpNopWithOperand) {
            condition = device::Condition::of_word(at[1]);
        } else if (condition.holds(traits)) {
            kept.insert(kept.end(), at, end);
        }
        at = end;
    }
    return kept;
}

}  // namespace sylvite::internal::vulkan
