"""What workers send each other. Two real processes, over gloo."""

import os
from unittest import mock

import pytest
import torch
from torch.utils.checkpoint import checkpoint

from nmt.errors import UserError
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed import exchange
from nmt.training.distributed.workers import Workers
from nmt.training.optimization import muon
from nmt.training.run import train
from nmt.training.update.gradients import Gradients
from nmt.training.update.objectives import CrossEntropy
from tests.toy import random_network
from tests.training.runs import outcome
from tests.training.test_optimisation import gradient, muon_movement, some_task

pytestmark = pytest.mark.lengthy


def overlapping_gives_the_same_sum(workers, _):
    for case in ({}, {"micro_batch_tokens": 20}, {"count": 1}):  # the last leaves a worker idle
        (expected, tally), (found, same) = (gradient(workers, overlap=o, **case) for o in (0, 1))
        torch.testing.assert_close(found, expected)
        assert same == tally


def buckets_leave_before_the_backward_pass_ends(workers, _):
    network, events = random_network(), []
    first_layer = network.encoder[0].self_attention.block.query_key_value.weight
    first_layer.register_hook(lambda _: events.append("first layer"))
    start = Workers.start_sum_
    with mock.patch.object(Workers, "start_sum_", lambda *a: events.append("sent") or start(*a)):
        Gradients(network, workers, 1000, overlap=True).compute([some_task()], seed=1)
    assert events.index("first layer") > 0.75 * len(events) > 8


def one_worker_runs_out_of_memory_after_sending(workers, _):
    def tight(network, batch):
        def fail(grad):
            raise torch.OutOfMemoryError

        def late_in_backward(module, inputs, output):
            if workers.rank == 1 and len(batch) > 2:
                output.register_hook(fail)

        with network.encoder[0].register_forward_hook(late_in_backward):
            return CrossEntropy(0.1)(network, batch)

    torch.testing.assert_close(
        gradient(workers, overlap=True, objective=tight)[0], gradient(Workers())[0]
    )


def only_bfloat16_gradients_are_sent_in_it(workers, _):
    for precision in ("bfloat16", "float16"):
        (exact, tally), (found, same) = (
            gradient(workers, overlap=overlap, precision=precision) for overlap in (False, True)
        )
        assert same == tally
        assert (found - exact).norm() / exact.norm() < 2**-8
        assert found.equal(exact) == (precision == "float16")


def muon_is_the_same_shared_or_not(workers, _):
    def movement(pays):
        with mock.patch.object(muon.Muon, "_sharing_pays", lambda _: pays):
            return muon_movement(lambda matrices: muon.Muon(matrices, 0.1, 0.05, workers))

    shared = movement(True)
    with mock.patch("torch.distributed.all_reduce", side_effect=AssertionError):
        torch.testing.assert_close(movement(False), shared)


def an_average_is_broadcast_and_never_pickled(workers, specs):
    gather = torch.distributed.all_gather_object

    def small_only(values, value):
        assert not (isinstance(value, dict) and any(map(torch.is_tensor, value.values())))
        gather(values, value)

    with mock.patch("torch.distributed.all_gather_object", small_only):
        train(specs["together"], workers, StopRequests())
    if workers.is_first:
        train(specs["alone"], Workers(), StopRequests())
        found, expected = (outcome(specs[name]).curves for name in ("together", "alone"))
        point = "validation/average/loss", 4
        assert found[point] == pytest.approx(expected[point], rel=1e-4)
        assert found[point] != pytest.approx(found["validation/loss", 4], rel=1e-3)


def any_workers_halved_micro_batch_is_kept_on_resuming(workers, specs):
    accumulate, sizes = Gradients._accumulate, []

    def tight(gradients, task, batch, is_last):
        sizes.append(batch.target.numel())
        if workers.rank == 1 and sizes[-1] > 100:
            raise torch.OutOfMemoryError
        return accumulate(gradients, task, batch, is_last)

    with mock.patch.object(Gradients, "_accumulate", tight):
        with pytest.raises(Paused):
            train(specs["tight"], workers, StopRequests(deadline=1.0))
        assert max(sizes) > 100
        workers.wait()
        sizes.clear()
        with pytest.raises(Paused):
            train(specs["tight"], workers, StopRequests(deadline=1.0))
    assert max(sizes) <= 100


CHECKS = [
    overlapping_gives_the_same_sum,
    buckets_leave_before_the_backward_pass_ends,
    one_worker_runs_out_of_memory_after_sending,
    only_bfloat16_gradients_are_sent_in_it,
    muon_is_the_same_shared_or_not,
    an_average_is_broadcast_and_never_pickled,
    any_workers_halved_micro_batch_is_kept_on_resuming,
]


def run_checks(rank, rendezvous, specs):
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")
    torch.set_num_threads(1)
    exchange._BUCKET = 600  # a few matrices of these small networks
    workers = Workers.join(rendezvous, torch.device("cpu"))
    for check in CHECKS:
        check(workers, specs)
        workers.wait()
    os._exit(0)  # as nmt.training.worker does


def test_a_gradient_that_arrives_in_two_parts_is_refused():
    def twice(network, batch):
        def loss(one):
            return network(batch.source, batch.prefix).sum() * one

        one = torch.ones((), requires_grad=True)
        return sum(checkpoint(loss, one, use_reentrant=True) for _ in "ab"), torch.ones(5)

    workers = mock.Mock(rank=0, size=2, device=torch.device("cpu"))
    with pytest.raises(UserError, match="overlap_exchange: false"):
        gradient(workers, overlap=True, objective=twice)


def test_two_workers(prepared, tmp_path):
    """All checks share the two processes, which take longer to start than any check."""
    settings = {
        "model": {"dropout": 0.0},
        "training": {"steps": 4, "overlap_exchange": True},
        "validation": {"every": 2, "average_last": 2},
    }
    specs = {n: prepared.spec(tmp_path / n, **settings) for n in ("together", "alone", "tight")}
    torch.multiprocessing.spawn(run_checks, (f"file://{tmp_path}/meet", specs), 2)


@pytest.mark.parametrize(
    ("work", "exchange", "gpus", "shared"),
    [(6, 2, "AA", True), (6, 4, "AA", False), (6, 4, "AAAA", True), (6, 50, "AB", True)],
)
def test_gpus_share_muon_where_that_saves_time_or_they_differ(work, exchange, gpus, shared):
    workers = mock.Mock(size=len(gpus), device=torch.device("meta"))
    workers.gather = lambda value: [*gpus] if isinstance(value, str) else [value]
    with mock.patch.object(muon, "seconds_of", side_effect=[work, exchange]):
        optimizer = muon.Muon([torch.zeros(2, 2)], 0.1, 0.0, workers)
    assert (optimizer._workers is workers) == shared
