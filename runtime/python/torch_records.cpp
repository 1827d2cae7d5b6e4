#include "python/torch_records.h"

#include "python/errors.h"

namespace sylvite::python {
namespace {

constexpr const char *kAdvice = "call the operator in sylvite.torch, if there is one";

// Looked up once and never released.
struct Recorders {
    explicit Recorders(nb::handle torch, nb::handle core)
        : tensor_type(torch.attr("Tensor")), plain_dispatch(tensor_type.attr("__torch_dispatch__")),
          is_grad_enabled(torch.attr("is_grad_enabled")),
          forward_ad(torch.attr("autograd").attr("forward_ad")),
          is_jit_tracing(core.attr("_is_tracing")),
          dispatch_modes(core.attr("_len_torch_dispatch_stack")),
          function_modes(core.attr("_len_torch_function_stack")),
          is_key_included(core.attr("_dispatch_tls_is_dispatch_key_included")),
          pre_dispatch(nb::getattr(core.attr("DispatchKey"), "PreDispatch", nb::none())) {}

    nb::object tensor_type, plain_dispatch, is_grad_enabled, forward_ad, is_jit_tracing,
        dispatch_modes, function_modes, is_key_included, pre_dispatch;
};

const Recorders &recorders() {
    static const Recorders *found = nullptr;
    if (found == nullptr) {
        const nb::object torch = nb::module_::import_("torch");
        found = new Recorders(torch, nb::getattr(torch, "_C"));
    }
    return *found;
}

bool is_true(nb::handle value) { return PyObject_IsTrue(value.ptr()) == 1; }

// Inside an operator's kernel, autograd has been dealt with, and asking may fail.
bool is_below_autograd() {
    const nb::object core = nb::module_::import_("torch._C");
    return is_true(core.attr("_dispatch_tls_is_dispatch_key_excluded")(
        core.attr("DispatchKey").attr("AutogradFunctionality")));
}

bool has_tangent(const Recorders &torch, nb::handle tensor) {
    return nb::cast<int>(torch.forward_ad.attr("_current_level")) >= 0 && !is_below_autograd() &&
           !torch.forward_ad.attr("unpack_dual")(tensor).attr("tangent").is_none();
}

// Fake, functional and distributed tensors, for example, have no elements of their own.
bool defines_own_operators(const Recorders &torch, nb::handle tensor) {
    return !tensor.type().is(torch.tensor_type) &&
           !nb::getattr(tensor.type(), "__torch_dispatch__").is(torch.plain_dispatch);
}

}  // namespace

bool is_torch_tracing() {
    const Recorders &torch = recorders();
    // Tracing before dispatch always comes with a function mode, which is cheaper to ask about.
    return is_true(torch.dispatch_modes()) || is_true(torch.is_jit_tracing()) ||
           (is_true(torch.function_modes()) && !torch.pre_dispatch.is_none() &&
            is_true(torch.is_key_included(torch.pre_dispatch)));
}

void refuse_if_torch_records(const char *name, nb::handle tensor) {
    const Recorders &torch = recorders();
    if (is_torch_tracing()) {
        raise(PyExc_RuntimeError,
              "%s is a tensor under a PyTorch tracer or dispatch mode, which cannot record this "
              "function: %s",
              name, kAdvice);
    }
    if (defines_own_operators(torch, tensor)) {
        raise(PyExc_TypeError, "%s is a %S, but must be a plain dense tensor on the CPU: %s", name,
              tensor.type().attr("__name__").ptr(), kAdvice);
    }
    if (is_true(nb::getattr(tensor, "requires_grad")) && is_true(torch.is_grad_enabled())) {
        raise(PyExc_ValueError,
              "%s requires grad, but this function records none: detach it, use torch.no_grad(), "
              "or %s",
              name, kAdvice);
    }
    if (has_tangent(torch, tensor)) {
        raise(PyExc_ValueError,
              "%s has a forward-mode tangent, but this function would drop it: detach it, or %s",
              name, kAdvice);
    }
}

}  // namespace sylvite::python
