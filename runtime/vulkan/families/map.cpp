// The map family on a device.
#include "vulkan/families/job.h"

namespace sylvite::internal::vulkan {

void record_map(Work &work, const Job &job) {
    Box box = job.box(0, job.shape.size());
    box.fold();
    // Pieces would have neighbouring threads write wide elements with gaps between them.
    const bool writes_narrow = job.views[0].element_size() < 4;
    for (int bits = writes_narrow ? piece_bits_for(job, box, {}) : 0;; bits = 0) {
        Launch launch = job.launch(work);
        launch.box.dimensions = box.dimensions;
        take_pieces(launch, job, bits, launch.box, {});
        if (bits == 0 || launch.fits()) {
            launch.box.merge();
            launch.share_out(std::max(launch.shader().items >> bits, 1));
            return work.record(launch);
        }
    }
}

}  // namespace sylvite::internal::vulkan
