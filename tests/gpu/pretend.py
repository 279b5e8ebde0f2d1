"""A pretend GPU for a CPU build of torch: tensors that claim to be on cuda:0 and hold CPU values.

It takes the code down its CUDA branches, raises where devices are mixed, and notes where the host
would wait for the device. It cannot run Triton, NCCL, cuDNN or flash attention: plain operations
stand in for the last two.

torch looks for CUDA once, as it is imported. So the process must start with `pretend_guard.cpp`
loaded, which `test_pretend.py` arranges.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

GPU = torch.device("cuda", 0)

_aten = torch.ops.aten
_INDEXING = {_aten.index, _aten.index_put, _aten.index_put_, _aten._index_put_impl_}
# The host needs their results, or the sizes of them.
_READING = {_aten._local_scalar_dense, _aten.nonzero, _aten.masked_select, _aten._unique2}
_READING |= {_aten.equal, _aten.bincount}


class MixedDevices(RuntimeError):
    """An operation got tensors of both the host and the GPU."""


class OnGpu(Tensor):
    """A tensor on the pretend GPU."""

    held: Tensor
    __torch_function__: Any = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls: type["OnGpu"], held: Tensor) -> "OnGpu":
        layout = held.shape, held.stride(), held.storage_offset()
        tensor = Tensor._make_wrapper_subclass(cls, *layout, dtype=held.dtype, device=GPU)
        tensor.held = held
        return tensor

    def __repr__(self) -> str:  # type: ignore[override]
        return f"OnGpu({self.held})"

    def tolist(self) -> Any:
        return self.cpu().tolist()

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        memo[id(self)] = nn.Parameter(copy) if isinstance(self, nn.Parameter) else copy
        return memo[id(self)]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.held.detach().__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, *call: Any) -> Any:
        return DISPATCH.__torch_dispatch__(*call)


class _Dispatch(TorchDispatchMode):
    """Checks each operation as CUDA would, and then runs it on the held values."""

    def __init__(self) -> None:
        super().__init__()
        self.waits: list[str] = []  # the places in nmt at which the host has waited

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, Tensor)]
        from_gpu = any(isinstance(x, OnGpu) for x in tensors)
        to_gpu = torch.device(kwargs["device"]).type == "cuda" if kwargs.get("device") else from_gpu
        if not (from_gpu or to_gpu):
            return op(*args, **kwargs)

        # CUDA takes a host tensor without dimensions as a number.
        mixed = from_gpu and any(x.dim() and not isinstance(x, OnGpu) for x in tensors)
        kind, first_on_gpu = op.overloadpacket, bool(tensors) and isinstance(tensors[0], OnGpu)
        copies = kind is _aten.copy_ or (kind in _INDEXING and first_on_gpu)
        writes_to_host = from_gpu and op._schema.is_mutable and not first_on_gpu
        if ((mixed or writes_to_host) and not copies) or kwargs.get("generator"):
            raise MixedDevices(f"{op} at {_place()}")
        moves = kind is _aten._to_copy and from_gpu != to_gpu and not kwargs.get("non_blocking")
        masks = kind is _aten.index and any(x.dtype == torch.bool for x in tensors[1:])
        if mixed or moves or masks or kind in _READING:
            self.waits.append(_place())

        held_args, held_kwargs = tree_map_only(OnGpu, lambda x: x.held, (args, kwargs))
        result = op(*held_args, **held_kwargs | ({"device": "cpu"} if "device" in kwargs else {}))
        if kind is _aten.copy_:
            return args[0]
        if not to_gpu or result is None:
            return result
        return return_and_correct_aliasing(op, args, kwargs, tree_map_only(Tensor, OnGpu, result))


DISPATCH = _Dispatch()


def _place() -> str:
    own = [frame for frame in traceback.extract_stack() if "/nmt/" in frame.filename]
    return f"{own[-1].filename.rpartition('/nmt/')[2]}:{own[-1].lineno}" if own else "a test"


def _varlen_attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    query_starts: OnGpu,
    key_starts: OnGpu,
    most_queries: int,
    most_keys: int,
    window_size: tuple[int, int],
) -> Tensor:
    """Flash attention's interface and its demands, computed a sentence at a time."""
    assert queries.dtype == keys.dtype == values.dtype in (torch.bfloat16, torch.float16)
    assert query_starts.dtype == key_starts.dtype == torch.int32
    assert query_starts.held.diff().max() <= most_queries
    assert key_starts.held.diff().max() <= most_keys
    rows, columns = (
        torch.cat([torch.full([b - a], i) for i, (a, b) in enumerate(pairwise(x.held.tolist()))])
        for x in (query_starts, key_starts)
    )
    visible = rows[:, None] == columns
    visible = visible.tril() if window_size == (-1, 0) else visible
    q, k, v = (x.transpose(0, 1) for x in (queries, keys, values))
    mask = visible.to(GPU, non_blocking=True)
    return nn.functional.scaled_dot_product_attention(q, k, v, mask).transpose(0, 1)


def _on_the_host(plain: Callable[..., Any], kernel: Callable[..., Any]) -> Callable[..., Any]:
    """A recurrent layer's `forward` that needs no cuDNN. Its copies are not counted as waits."""

    def forward(layer: nn.RNNBase, x: Tensor) -> Any:
        if not x.is_cuda:
            return plain(layer, x)
        zeros = torch.zeros(1, len(x), layer.hidden_size)
        state = (zeros, zeros) if isinstance(layer, nn.LSTM) else zeros
        inputs, *weights = (_Copy.apply(t, "cpu") for t in (x, *layer.parameters()))
        outputs = kernel(inputs, state, weights, True, 1, 0.0, layer.training, False, True)[0]
        return _Copy.apply(outputs, GPU), None

    return forward


class _Copy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, device: torch.device) -> Tensor:
        ctx.origin = x.device
        return x.to(device, non_blocking=True)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad.to(ctx.origin, non_blocking=True), None


@contextmanager
def pretend_gpu() -> Iterator[None]:
    """Within it, torch has one GPU of the H100's generation."""
    stand_ins = {
        "torch.cuda._lazy_init": lambda: None,
        "torch.cuda.is_available": lambda: True,
        "torch.cuda.is_bf16_supported": lambda including_emulation=True: True,
        "torch.cuda.get_device_capability": lambda device=None: (9, 0),
        "torch.cuda.get_device_name": lambda device=None: "Pretend GPU",
        "torch.cuda.is_current_stream_capturing": lambda: False,
        "torch.cuda.manual_seed_all": lambda seed: None,
        "torch.Tensor.pin_memory": lambda tensor: tensor,
        "torch.nn.attention.varlen.varlen_attn": _varlen_attention,
        "torch.nn.LSTM.forward": _on_the_host(nn.LSTM.forward, torch.lstm),
        "torch.nn.GRU.forward": _on_the_host(nn.GRU.forward, torch.gru),
    }
    torch._C._set_only_lift_cpu_tensors(True)  # so that `torch.tensor(…, device=…)` is dispatched
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    with ExitStack() as stack:
        for name, stand_in in stand_ins.items():
            stack.enter_context(mock.patch(name, stand_in))
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(DISPATCH)
        yield
