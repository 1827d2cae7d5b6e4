// For callers that hold any operation: Python, the tool and the tuner.
#include "families/operation.h"

sylvite_status sylvitek_run(const sylvitek_operation *operation, sylvite_context *context,
                            const sylvite_tensor *const *tensors, const void *options) {
    switch (operation->layout == SYLVITEK_LAYOUT ? operation->family : 0) {
    case SYLVITEK_ALONG_AXES: return sylvitek_run_along_axes(operation, context, tensors, options);
    case SYLVITEK_WINDOW: return sylvitek_run_window(operation, context, tensors, options);
    case SYLVITEK_SPECIAL: return operation->special(context, tensors, options);
    default: return sylvitek_run_map(operation, context, tensors, options);
    }
}
