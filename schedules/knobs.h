// What may be tuned. No knob changes a result.
#pragma once

#include <Halide.h>

namespace sylvite::schedules {

struct CpuKnobs {
    int vector_bytes = 0;    // 0: the target's register width.
    int unroll = 1;          // Vectors in flight in the innermost loop.
    int prefetch_bytes = 0;  // How far ahead memory is requested; 0 leaves it to the hardware.

    // By their names in profiles.
    static const std::map<std::string, int CpuKnobs::*> &members() {
        static const std::map<std::string, int CpuKnobs::*> all = {
            {"vector_bytes", &CpuKnobs::vector_bytes},
            {"unroll", &CpuKnobs::unroll},
            {"prefetch_bytes", &CpuKnobs::prefetch_bytes}};
        return all;
    }
};

struct VulkanKnobs {
    int workgroup_size = 128;  // A power of two from 64 up.
    int items = 1;             // The most elements that a thread takes.

    static const std::map<std::string, int VulkanKnobs::*> &members() {
        static const std::map<std::string, int VulkanKnobs::*> all = {
            {"workgroup_size", &VulkanKnobs::workgroup_size}, {"items", &VulkanKnobs::items}};
        return all;
    }
};

// Lanes of `type` in one vector.
inline int vector_lanes(const CpuKnobs &knobs, const Halide::Target &target, Halide::Type type) {
    const int bytes =
        knobs.vector_bytes != 0 ? knobs.vector_bytes : target.natural_vector_size<uint8_t>();
    return bytes / type.bytes();
}

}  // namespace sylvite::schedules
