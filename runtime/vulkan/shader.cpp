#include "vulkan/shader.h"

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

}  // namespace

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
