// PyTorch tensors are read through DLPack, so one build serves every PyTorch release and none.
#pragma once

#include "python/array.h"

namespace sylvite::python {

// Never imports PyTorch: a program that has not done so has no tensors.
bool is_torch_tensor(nb::handle object);

// Of a torch.dtype; 0 for anything else, or if Sylvite has no such type.
sylvite_dtype torch_element_type(nb::handle type);

// These need a tensor to have been seen.
Array borrow_torch_tensor(const char *name, nb::handle tensor, Access access, Elements elements);
Array allocate_torch_tensor(const Array &like, const sylvite_tensor &description);

// Lets autograd notice that a tensor which it saved has been overwritten.
void increment_torch_version(nb::handle tensor);

}  // namespace sylvite::python
