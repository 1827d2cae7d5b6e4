#include "kernels/shaders.h"

namespace sylvite::internal::vulkan {

namespace shaders {
#include "sylvite_shader_code.h"
}

std::vector<uint32_t> Shader::spirv() const {
    std::vector<uint32_t> words;
    uint32_t word = 0;
    int shift = 0;
    for (uint32_t i = 0; i < code_bytes; ++i) {
        word |= (code[i] & 0x7FU) << shift;
        shift += 7;
        if (code[i] < 0x80) {
            words.push_back(word);
            word = 0;
            shift = 0;
        }
    }
    return words;
}

}  // namespace sylvite::internal::vulkan
