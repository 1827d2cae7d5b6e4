#include "vulkan/shader.h"

namespace sylvite::internal::vulkan {

std::vector<uint32_t> spirv_of(const Shader &shader) {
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

}  // namespace sylvite::internal::vulkan
