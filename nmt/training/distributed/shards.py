"""Sharding a network's layers across the workers with torch's FSDP.

Each worker holds a slice of each layer's weights as a `DTensor`, and a layer is gathered only while
it computes. The embeddings and the output layer are not sharded, since the loss reads them
directly. The functions here also accept an unsharded network. Those that communicate must be called
by all workers together. Only `shard` imports FSDP, which takes a second.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from nmt.training.distributed.workers import Workers


def shard(layers: Iterable[nn.Module], workers: Workers) -> None:
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    # T5's layers return their position bias as a view. That is safe, as nothing changes it in
    # place.
    warnings.filterwarnings("ignore", "FSDP2-wrapped module .* returned a view")
    mesh = init_device_mesh(workers.device.type, (workers.size,))
    for layer in layers:
        fully_shard(layer, mesh=mesh, reshard_after_forward=True)


def is_shard(tensor: object) -> bool:
    return hasattr(tensor, "to_local")


def is_sharded(network: nn.Module) -> bool:
    return bool(_sharded_layers(network))


def local_shard(tensor: Any) -> Tensor:
    """This worker's slice of a sharded tensor, or else the tensor itself."""
    return tensor.to_local() if is_shard(tensor) else tensor


def total_norm(tensors: Iterable[Tensor]) -> Tensor:
    """The Euclidean norm over all elements of these tensors, across all workers."""
    tensors = [tensor.detach() for tensor in tensors]
    norm = torch.nn.utils.get_total_norm([t for t in tensors if not is_shard(t)])
    if not (shards := [*filter(is_shard, tensors)]):
        return norm
    partial: Any = torch.nn.utils.get_total_norm(shards)
    return (partial.full_tensor() ** 2 + norm**2).sqrt()


@contextmanager
def gathered(network: nn.Module) -> Iterator[None]:
    """Unshard the network on every worker, so that each can decode or save on its own."""
    layers = _sharded_layers(network)
    for layer in layers:
        layer.set_reshard_after_forward(False)
        layer.unshard()
    try:
        yield
    finally:
        for layer in layers:
            layer.reshard()
            layer.set_reshard_after_forward(True)


def whole_on_first(state: Any, workers: Workers) -> Any:
    """A copy of the nested dict `state`, with each sharded tensor gathered on rank 0's CPU.

    Other ranks get None in place of those tensors. Values that are not sharded stay as they are.
    """
    if isinstance(state, dict):
        return {name: whole_on_first(value, workers) for name, value in state.items()}
    if not is_shard(state):
        return state
    whole = state.full_tensor()
    return whole.cpu() if workers.is_first else None


def sharded_like(network: nn.Module, state: Mapping[str, Any]) -> dict[str, Any]:
    """Shard a state like the network's parameters.

    `state` holds weights or an optimiser's state, by parameter name.
    """
    shards: dict[str, Any] = {n: p for n, p in network.named_parameters() if is_shard(p)}

    def cut(value: Any, parameter: Any) -> Any:
        from torch.distributed.tensor import distribute_tensor

        if isinstance(value, dict):
            return {name: cut(part, parameter) for name, part in value.items()}
        if not (torch.is_tensor(value) and value.shape == parameter.shape):
            return value
        layout = parameter.device_mesh, parameter.placements
        return distribute_tensor(value.clone(), *layout, src_data_rank=None)

    return {n: cut(value, shards[n]) if n in shards else value for n, value in state.items()}


def _sharded_layers(network: nn.Module) -> list[Any]:
    return [module for module in network.modules() if hasattr(module, "unshard")]
