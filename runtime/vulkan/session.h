// All that the contexts, batches and buffers of one device share. Safe from many threads.
#pragma once

#include "core/function_ref.h"
#include "vulkan/recorder.h"

namespace sylvite::internal::vulkan {

class Session {
public:
    Session(const sylvite_vulkan_device &handles, std::unique_ptr<Instance> owner);

    // Submits what `record` records and waits for it.
    void run(FunctionRef<void(Recorder &)> record);

    // Offsets count from the start of the Buffer.
    void write(const Buffer &to, int64_t offset, const void *data, int64_t size);
    void read(const Buffer &from, int64_t offset, void *data, int64_t size);

    // Waits for all that was submitted, after which the host may use these bytes of a mapped
    // buffer.
    void reclaim(const Buffer &buffer, int64_t offset, int64_t size);

    Gpu gpu;
    Memory memory;

private:
    // Two take turns, so that the host copies one chunk while the device copies the other.
    struct Stage {
        SharedBuffer buffer;
        std::unique_ptr<Recorder> recorder;
    };

    Stage &ready_stage(int64_t chunk);
    void write_staged(const Buffer &to, int64_t offset, const char *data, int64_t size);
    void read_staged(const Buffer &from, int64_t offset, char *data, int64_t size);
    Arithmetic probe();

    std::mutex idle_mutex_;
    std::vector<std::unique_ptr<Recorder>> idle_;
    std::mutex transfer_mutex_;
    std::array<Stage, 2> stages_;
};

// Leaks what a child of fork inherited, since destroying it would call the parent's driver.
template <class Pointer> void abandon(Pointer pointer) {
    alignas(Pointer) std::array<char, sizeof(Pointer)> never_destroyed{};
    new (never_destroyed.data()) Pointer(std::move(pointer));
}

}  // namespace sylvite::internal::vulkan

struct sylvite_buffer {
    std::shared_ptr<sylvite::internal::vulkan::Session> session;
    sylvite::internal::vulkan::SharedBuffer range;  // Destroyed first.
    bool is_mapped = false;                         // By the application.
};
