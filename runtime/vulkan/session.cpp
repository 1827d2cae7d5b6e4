#include "vulkan/session.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "kernels/shaders.h"

namespace sylvite::internal::vulkan {
namespace {

// Long enough to hide a submission, short enough to stay in the host's cache.
constexpr int64_t kChunkBytes = int64_t{2} << 20;

}  // namespace

Session::Session(const sylvite_vulkan_device &handles, std::unique_ptr<Instance> owner)
    : gpu(handles, std::move(owner)), memory(gpu) {
    // Probing compiles shaders, so a process does it once for each driver and device.
    static std::mutex mutex;
    static auto &known = *new std::map<std::array<uint32_t, 4>, Arithmetic>;
    const std::array<uint32_t, 4> key = {gpu.properties.vendorID, gpu.properties.deviceID,
                                         gpu.properties.driverVersion,
                                         gpu.traits() << 8 | gpu.info.features};
    const std::lock_guard lock(mutex);
    const auto found = known.find(key);
    gpu.arithmetic =
        found != known.end() ? found->second : known.emplace(key, probe()).first->second;
}

Arithmetic Session::probe() {
    gpu.arithmetic = {true, true, true, true};  // The probes must use what they test.
    const auto answers_of = [&](ShaderRow &row) {
        std::array<uint32_t, device::kProbeResults> answers{};
        const SharedBuffer buffer = memory.allocate(sizeof answers);
        run([&](Recorder &recorder) {
            recorder.dispatch(runnable(row, gpu.limits), {}, {},
                              {{buffer->handle, 0, sizeof answers}}, {1, 1, 1});
        });
        read(*buffer, 0, answers.data(), sizeof answers);
        return answers;
    };
    const auto answers = answers_of(shaders::probe_f32);
    const bool has_f64 = gpu.has(SYLVITE_VULKAN_FEATURE_F64);
    return {answers[device::kFuses] == 1,
            has_f64 && answers_of(shaders::probe_f64)[device::kFuses] == 1,
            answers[device::kConvertsHalvesExactly] == 1, answers[device::kKeepsSubnormals] == 1};
}

void Session::run(FunctionRef<void(Recorder &)> record) {
    std::unique_ptr<Recorder> recorder;
    std::unique_lock lock(idle_mutex_);
    if (!idle_.empty()) {
        recorder = std::move(idle_.back());
        idle_.pop_back();
    }
    lock.unlock();
    if (!recorder) {
        recorder = std::make_unique<Recorder>(gpu, memory);
    }
    record(*recorder);
    recorder->submit();
    recorder->reset();
    lock.lock();
    idle_.push_back(std::move(recorder));
}

Session::Stage &Session::ready_stage(int64_t chunk) {
    Stage &stage = stages_[chunk % 2];
    if (!stage.recorder) {
        stage.buffer = memory.allocate_staging(kChunkBytes);
        stage.recorder = std::make_unique<Recorder>(gpu, memory);
    }
    stage.recorder->reset();
    return stage;
}

void Session::reclaim(const Buffer &buffer, int64_t offset, int64_t size) {
    run([](Recorder &recorder) { recorder.yield_to_host(); });
    memory.invalidate(buffer, offset, size);
}

void Session::write(const Buffer &to, int64_t offset, const void *data, int64_t size) {
    const auto *bytes = static_cast<const char *>(data);
    // Flushing a cache line of which only a part is written could undo what another thread has the
    // device write to the rest, so the device copies such parts.
    const int64_t line = memory.line_bytes(to);
    const int64_t end = offset + size;
    const int64_t first = round_up(offset, line);
    const int64_t last = end == to.size ? end : end / line * line;
    if (to.mapped == nullptr || first >= last) {
        return write_staged(to, offset, bytes, size);
    }
    reclaim(to, first, 0);
    std::memcpy(to.mapped + first, bytes + (first - offset), last - first);
    memory.flush(to, first, last - first);
    write_staged(to, offset, bytes, first - offset);
    write_staged(to, last, bytes + (last - offset), end - last);
}

void Session::read(const Buffer &from, int64_t offset, void *data, int64_t size) {
    if (from.mapped == nullptr || size == 0) {
        return read_staged(from, offset, static_cast<char *>(data), size);
    }
    reclaim(from, offset, size);
    std::memcpy(data, from.mapped + offset, size);
}

void Session::write_staged(const Buffer &to, int64_t offset, const char *data, int64_t size) {
    const std::lock_guard lock(transfer_mutex_);
    for (int64_t done = 0; done < size; done += kChunkBytes) {
        const int64_t length = std::min(kChunkBytes, size - done);
        const Stage &stage = ready_stage(done / kChunkBytes);
        std::memcpy(stage.buffer->mapped, data + done, length);
        memory.flush(*stage.buffer, 0, length);
        stage.recorder->copy({to.handle, to.offset + offset + done, length},
                             {stage.buffer->handle, 0, length});
        stage.recorder->submit();
    }
    for (const Stage &stage : stages_) {
        if (stage.recorder) {
            stage.recorder->reset();
        }
    }
}

void Session::read_staged(const Buffer &from, int64_t offset, char *data, int64_t size) {
    const std::lock_guard lock(transfer_mutex_);
    const int64_t chunks = ceil_div(size, kChunkBytes);
    const auto length_of = [&](int64_t chunk) {
        return std::min(kChunkBytes, size - (chunk * kChunkBytes));
    };
    for (int64_t chunk = 0; chunk <= chunks; ++chunk) {
        if (chunk < chunks) {
            const Stage &stage = ready_stage(chunk);
            stage.recorder->copy(
                {stage.buffer->handle, 0, length_of(chunk)},
                {from.handle, from.offset + offset + (chunk * kChunkBytes), length_of(chunk)});
            stage.recorder->submit();
        }
        if (const int64_t arrived = chunk - 1; arrived >= 0) {
            const Buffer &staging = *ready_stage(arrived).buffer;
            memory.invalidate(staging, 0, length_of(arrived));
            std::memcpy(data + (arrived * kChunkBytes), staging.mapped, length_of(arrived));
        }
    }
}

}  // namespace sylvite::internal::vulkan
