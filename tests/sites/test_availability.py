"""Nodes in a profile's terms, for the ways in which sites name and hand out their GPUs."""

from dataclasses import replace

import pytest

from sites.availability import capacity_for, totals, view_nodes
from sites.policy.check import check_job
from sites.profiles.loading import load_profile
from sites.schedulers.nodes import Card, Gpus, Node, NodeState, Slots
from sites.specs.job import JobSpec

UP, DRAINED = NodeState.UP, NodeState.DRAINED
A40, GTX = (Card("NVIDIA A40", 45000, 0, 0),) * 4, (Card("GeForce GTX 1080", 8000, 0, 0),) * 4


def node(*queues, **fields):
    return replace(Node("n", UP, "", queues, 16, 0, 65536, 65536), **fields)


def sge(cards, name="n", **used):
    slots = {f"{queue.strip('_')}.q": Slots(1 if "4" in queue else 4, count, UP) for queue, count in used.items()}
    return node(*slots, name=name, slots=slots, cards=cards)


def stock(site, *nodes):
    return [(each.model, each.total, each.free) for each in totals(view_nodes(nodes, load_profile(site)))]


def is_free(site, *nodes, **resources):
    profile = load_profile(site)
    verdict = check_job(JobSpec(script="true", resources={"gpus": 1, "walltime": "1h", **resources}), profile)
    return capacity_for(verdict.placement, verdict.gpu_models, view_nodes(nodes, profile)).is_free


def test_slurm_models_are_told_by_feature_type_or_queue():
    by_feature = node("biggpunodes", features=("GeForce_GTX_1080_Ti",), gpus=(Gpus("", 2, 1),))
    by_type, untold = (node("biggpunodes", gpus=(Gpus(name, 1, 0),)) for name in ("RTX_2080", ""))
    by_queue, foreign = (node(queue, gpus=(Gpus("", 8, None),)) for queue in ("amdgpunodes", "private"))
    assert stock("toronto", by_feature, by_type, untold, by_queue, foreign) == [
        ("gtx1080ti", 2, 1),
        ("mi100", 8, None),
        ("rtx2080", 1, 1),
        ("unknown", 1, 1),
    ]


@pytest.mark.parametrize("state", [DRAINED, NodeState.DOWN])
def test_nothing_is_free_on_a_node_that_is_not_up(state):
    idle = node("amdgpunodes", gpus=(Gpus("", 8, 0),))
    assert stock("toronto", idle, replace(idle, state=state)) == [("mi100", 16, 8)]
    assert is_free("toronto", replace(idle, state=state), gpu_vendor="amd") is False


def test_one_node_that_is_down_does_not_make_uncounted_gpus_taken():
    uncounted = node("amdgpunodes", gpus=(Gpus("", 8, None),))
    assert stock("toronto", uncounted, replace(uncounted, state=NodeState.DOWN)) == [("mi100", 16, None)]


def test_grid_engine_slots_as_gpus():
    assert stock("wynton", sge(A40, gpu=1), sge(GTX, gpu=0, _4gpu=1)) == [("a40", 4, 3), ("gtx1080", 4, 0)]
    assert stock("wynton", sge((), "qb3-atgpu7", gpu=2), sge((Card("L40"),), gpu=0)) == [("L40", 1, 1), ("a40", 4, 2)]
    disabled = replace(sge(A40), queues=("gpu.q", "cpu.q"), slots={"gpu.q": Slots(4, 0, DRAINED)})
    assert stock("wynton", disabled) == [("a40", 4, 0)]


def test_a_gpu_that_grid_engine_does_not_count_is_judged_by_its_processes_or_not_at_all():
    busy, silent = (Card("Tesla K20m", processes=1), Card("Tesla K20m", processes=0)), (Card("Tesla K20m"),)
    assert stock("manchester", node("x.q", cards=busy)) == [("k20", 2, 1)]
    assert is_free("manchester", node("x.q", cards=silent)) is None


def test_room_needs_the_right_gpus_with_cores_and_memory_on_one_node():
    assert is_free("wynton", sge(GTX, gpu=0), sge(A40, gpu=4)) is True
    assert is_free("wynton", sge(GTX, gpu=0), sge(A40, gpu=4), gpu_memory="20G") is False
    assert is_free("wynton", sge(GTX, gpu=3), sge(GTX, gpu=3), gpus=2) is False
    assert is_free("wynton", replace(sge(GTX, gpu=0), cpus_used=16)) is False
    assert is_free("wynton", replace(sge(GTX, gpu=0), memory_free_mib=100), memory="1G") is False
    assert is_free("wynton", sge(GTX, gpu=0), gpu_memory="80G") is None
