// sylvite/vulkan.h in a build without the back end, so that programs need no second form.

#include "core/error.h"
#include "sylvite/vulkan.h"

namespace {

sylvite_status absent() {
    return sylvite::internal::guarded([] {
        sylvite::internal::fail(SYLVITE_UNSUPPORTED,
                                "this build of Sylvite has no Vulkan back end");
    });
}

}  // namespace

sylvite_status sylvite_vulkan_list_devices(sylvite_vulkan_device_info *, int32_t, int32_t *) {
    return absent();
}
sylvite_status sylvite_vulkan_context_create(const sylvite_vulkan_options *, sylvite_context **) {
    return absent();
}
sylvite_status sylvite_vulkan_get_device_info(sylvite_context *, sylvite_vulkan_device_info *) {
    return absent();
}
sylvite_status sylvite_buffer_create(sylvite_context *, int64_t, sylvite_buffer **) {
    return absent();
}
void sylvite_buffer_destroy(sylvite_buffer *) {}
int64_t sylvite_buffer_size(const sylvite_buffer *) { return 0; }
sylvite_status sylvite_buffer_write(sylvite_buffer *, int64_t, const void *, int64_t) {
    return absent();
}
sylvite_status sylvite_buffer_read(sylvite_buffer *, int64_t, void *, int64_t) { return absent(); }
sylvite_status sylvite_buffer_map(sylvite_buffer *, void **) { return absent(); }
sylvite_status sylvite_buffer_unmap(sylvite_buffer *) { return absent(); }
sylvite_status sylvite_vulkan_save_pipeline_cache(sylvite_context *, void *, int64_t, int64_t *) {
    return absent();
}
sylvite_status sylvite_vulkan_restore_pipeline_cache(sylvite_context *, const void *, int64_t,
                                                     int32_t *) {
    return absent();
}
sylvite_status sylvite_vulkan_batch_create(sylvite_context *, sylvite_context **) {
    return absent();
}
sylvite_status sylvite_vulkan_batch_submit(sylvite_context *) { return absent(); }
sylvite_status sylvite_vulkan_batch_wait(sylvite_context *) { return absent(); }
sylvite_status sylvite_vulkan_batch_reset(sylvite_context *) { return absent(); }
