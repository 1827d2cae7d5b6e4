"""The GPU benchmark: tensors that stay on the device, beside a device copy and the peers."""
