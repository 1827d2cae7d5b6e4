// Python's arrays, seen as Sylvite's tensors.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

#include "sylvite/core.h"

namespace sylvite::python {

namespace nb = nanobind;

// An input that no view can describe is copied. Anything written to is refused instead.
enum class Access { kRead, kWrite };

// What an operation needs to know about elements.
enum class Elements {
    kNumbers,  // Their values.
    kWords,    // Only their size, which some element type has.
    kBytes,    // Only their size. The view may gain a last axis over the pieces of an element.
};

enum class Kind { kNumpy, kNumpyScalar, kTorch, kVulkan };

struct Array {
    sylvite_tensor view{};
    nb::object
        owner;  // The ndarray, torch.Tensor or vulkan.Array that keeps the view's memory alive.
    Kind kind = Kind::kNumpy;
    bool opaque = false;  // The view's type stands in for one that Sylvite does not know.

    [[nodiscard]] uint64_t count() const {
        uint64_t product = 1;
        for (int axis = 0; axis < view.rank; ++axis) {
            product *= static_cast<uint64_t>(view.shape[axis]);
        }
        return product;
    }
};

// Takes every kind of array; `name` is the argument's, for messages. Another library's array is
// seen through an ndarray, which is then the owner.
Array borrow(const char *name, nb::handle object, Access access = Access::kRead,
             Elements elements = Elements::kNumbers);

// As borrow, but a sequence without an element type, such as [1, 2], is read as f64.
Array borrow_floats(const char *name, nb::handle object);

// Any array on the host, sharing its memory where possible.
nb::object as_ndarray(const char *name, nb::handle object);

// Whether an argument that may be one number is a sequence or an array instead. An array of rank 0
// is a number, and so is a PyTorch tensor of one element, as in PyTorch.
bool is_list(nb::handle value);

// An argument that names an element type as NumPy, ml_dtypes or PyTorch does.
sylvite_dtype element_type(const char *name, nb::handle type);

// A dense array of `like`'s kind with the type, shape and strides of `description`.
Array allocate(const Array &like, const sylvite_tensor &description);

// Gives `description` dense strides in the memory order of `model`, whose axes are its last ones.
void lay_out_like(const sylvite_tensor &model, sylvite_tensor &description);

// Tells the array's library that its elements have changed.
void mark_written(const Array &array);

// The unsigned type of 1, 2, 4 or 8 bytes; 0 for any other size.
sylvite_dtype word_of_size(int64_t bytes);

// The library compares the types that it knows; two stand-ins may hide different types.
void require_same_opaque_type(const char *name, const Array &model, const Array &other);

void require_supported_rank(const char *name, int rank);

}  // namespace sylvite::python
