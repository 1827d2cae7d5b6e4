"""Under autograd and every tracer, a call is recorded rightly or raises."""

import inspect
import pickle
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.jit._trace import trace as jit_trace  # Recent releases drop its public name.

import sylvite
import sylvite.torch
from sylvite._operators import like, register
from sylvite._types import _ArrayT

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*", "ignore::torch.jit.TracerWarning")


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def compiled(function, _):
    torch.compiler.reset()
    return torch.compile(Module(function), fullgraph=True, backend="aot_eager")


TRACERS = {
    "make_fx": lambda f, x: make_fx(Module(f))(x),
    "symbolic": lambda f, x: make_fx(Module(f), tracing_mode="symbolic")(x),
    "pre_dispatch": lambda f, x: make_fx(Module(f), pre_dispatch=True)(x),
    "symbolic_trace": lambda f, x: torch.fx.symbolic_trace(Module(f)),
    "jit.trace": lambda f, x: jit_trace(Module(f), x, check_trace=False),
    "compile": compiled,
    "export": lambda f, x: torch.export.export(Module(f), (x,)).module(),
}
each_tracer = pytest.mark.parametrize("trace", TRACERS.values(), ids=TRACERS)


def sample(**options):
    return torch.randn(2, 3, 5, 6, dtype=torch.float64, **options).movedim(3, 1)


def ours(x):
    x = sylvite.torch.lrn(sylvite.torch.shuffle(x, groups=2), 3, alpha=0.5)
    return sylvite.torch.normalize(x, axis=1, scale=3.0)


def theirs(x):
    return 3 * F.normalize(F.local_response_norm(F.channel_shuffle(x, 2), 3, alpha=0.5))


@each_tracer
def test_operators_are_recorded(trace):
    traced, other = trace(ours, sample()), sample()
    torch.testing.assert_close(traced(other), theirs(other))


@each_tracer
def test_a_recorded_operator_keeps_its_gradient(trace):
    traced = trace(sylvite.torch.ChannelShuffle(2), sample(requires_grad=True))
    x, grad = sample(requires_grad=True), sample()
    assert torch.equal(torch.autograd.grad(traced(x), x, grad)[0], F.channel_shuffle(grad, 3))


@each_tracer
def test_plain_functions_refuse_to_be_traced(trace):
    with pytest.raises((RuntimeError, TypeError, ValueError)):
        trace(lambda x: sylvite.pow(x, 2), sample())(sample())


@each_tracer
def test_a_list_of_tensors_refuses_to_be_traced(trace):
    with pytest.raises((RuntimeError, TypeError, ValueError)):
        trace(lambda x: sylvite.concat_shuffle([x, x]), sample())(sample())


def test_every_tensor_argument_is_guarded():
    x = torch.rand(2, 3)
    for name, run in {
        "y": lambda t: sylvite.pow(x.numpy(), t),
        "out": lambda t: sylvite.pow(x.numpy(), 2, out=t),
        "scale": lambda t: sylvite.normalize(x.numpy(), axis=1, scale=t[0]),
        "eps": lambda t: sylvite.normalize(x.numpy(), axis=1, eps=t[0, 0]),
        "values": lambda t: sylvite.coo_sort(x.long().numpy(), t),
        "x": sylvite.vulkan.array,
        r"tensors\[1\]": lambda t: sylvite.concat_shuffle([x.numpy(), t]),
    }.items():
        with pytest.raises(RuntimeError, match=f"^{name} is a tensor under a PyTorch tracer"):
            make_fx(Module(run))(x)
        with pytest.raises(ValueError, match=f"^{name} requires grad"):
            run(x.clone().requires_grad_())
        with forward_ad.dual_level(), pytest.raises(ValueError, match=f"^{name} has a forward"):
            run(forward_ad.make_dual(x, x.clone()))


def test_transforms_and_fake_tensors_are_refused_by_plain_functions():
    x, square = torch.rand(2, 3), partial(sylvite.pow, y=2)
    for run in (
        torch.vmap(square),
        torch.func.jacfwd(square),
        torch.func.jacrev(square),
        torch.func.functionalize(square),
        lambda x: square(torch._subclasses.FakeTensorMode().from_tensor(x)),
    ):
        with pytest.raises((TypeError, ValueError), match=r"^x\b"):
            run(x)
    with forward_ad.dual_level(), torch.device("cpu"):
        assert torch.equal(square(x), x * x)


def test_a_tangent_is_carried_or_refused():
    x, tangent = sample(), sample()
    traced = make_fx(sylvite.torch.ChannelShuffle(2))(x)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, tangent)
        found = forward_ad.unpack_dual(traced(dual)).tangent
        assert torch.equal(found, F.channel_shuffle(tangent, 2))
        with pytest.raises(RuntimeError, match="lrn has no forward-mode"):
            sylvite.torch.lrn(dual, 3)


def test_transforms_nest_and_compile():
    x = torch.arange(6.0)
    shuffle = partial(sylvite.torch.shuffle, axis=0, groups=2)

    def loss(x):
        return (shuffle(x) ** 2 * torch.arange(6)).sum() / 2

    expected = torch.tensor([0.0, 2, 4, 1, 3, 5])
    assert torch.equal(torch.func.hessian(loss)(x), expected.diag())
    assert torch.equal(torch.func.jacrev(torch.func.grad(loss))(x), expected.diag())
    assert torch.equal(compiled(torch.func.grad(loss), x)(x), expected * x)
    slope = compiled(lambda x: torch.func.jvp(lambda x: loss(x) + x.sum(), (x,), (x,))[1], x)
    assert slope(x) == (expected * x + 1) @ x


def test_vmap_equals_a_loop():
    x, scales = torch.randn(4, 6, 3, dtype=torch.float64), torch.rand(3, 6, dtype=torch.float64)
    normalize = partial(sylvite.torch.normalize, axis=(0, -1))
    expected = torch.stack([x[..., i] / x[..., i].norm() for i in range(3)])
    torch.testing.assert_close(torch.vmap(normalize, in_dims=2)(x), expected)
    scaled = torch.vmap(lambda x, s: normalize(x, scale=s), in_dims=(2, 0))(x, scales)
    torch.testing.assert_close(scaled, expected * scales[:, None])
    for axis in (2, -3):
        with pytest.raises(ValueError, match="axis"):
            torch.vmap(partial(sylvite.torch.shuffle, axis=axis, groups=1))(x)


def test_operators_look_like_their_functions():
    shuffle = sylvite.torch.shuffle
    assert pickle.loads(pickle.dumps(shuffle)) is shuffle
    assert list(inspect.signature(shuffle).parameters)[:3] == ["x", "axis", "groups"]
    for args, kwargs in [((), {}), ((sample(), 1), {}), ((sample(),), {"out": None})]:
        with pytest.raises(TypeError):
            shuffle(*args, groups=2, **kwargs)
    assert shuffle(sample(device="meta"), groups=2).stride() == sample().stride()


def weigh(
    x: _ArrayT, weight: _ArrayT | None = None, *, dtype: object = None, out: object = None
) -> _ArrayT:
    result = (x * x * (1 if weight is None else weight)).to(dtype or x.dtype)
    return result if out is None else out.copy_(result)


def weigh_backward(
    grad: _ArrayT,
    x: _ArrayT,
    weight: _ArrayT | None = None,
    *,
    dtype: object = None,
    out: object = None,
) -> _ArrayT:
    out = out or (torch.empty_like(x), None if weight is None else torch.empty_like(weight))
    out[0].copy_(2 * grad * x * (1 if weight is None else weight))
    if weight is not None:
        out[1].copy_((grad * x * x).sum(0))
    return out


def test_one_entry_gives_an_operator_with_a_gradient_kernel():
    backward = register(weigh_backward, like("x"), like("weight"))
    operator = register(weigh, like("x", dtype="dtype"), gradient=backward)
    x = torch.tensor([[1.0, 2], [3, 4]], requires_grad=True)
    weight = torch.tensor([10.0, 100], requires_grad=True)

    def run(x):
        return operator(x, weight, dtype=torch.float64) + operator(x)

    for result in (run(x), compiled(run, x)(x)):
        assert (result.dtype, result.tolist()) == (torch.float64, [[11, 404], [99, 1616]])
        for_x, for_weight = torch.autograd.grad(result.sum(), (x, weight))
        assert (for_x.tolist(), for_weight.tolist()) == ([[22, 404], [66, 808]], [10, 20])
    (for_x,) = torch.autograd.grad(operator(x).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="weigh_backward has no gradient"):
        for_x.sum().backward()
