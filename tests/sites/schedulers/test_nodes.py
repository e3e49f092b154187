"""Reading nodes: output recorded from the sandbox, and the forms that other clusters print."""

import subprocess
from pathlib import Path

import pytest

from sites.schedulers.gridengine import nodes as sge_nodes
from sites.schedulers.nodes import Card, Gpus, NodeState, Slots
from sites.schedulers.records import UnreadableOutput
from sites.schedulers.slurm import nodes as slurm_nodes
from sites.ssh.framing import Answer

RECORDED = Path(__file__).with_name("recorded")
SLURM = (RECORDED / "slurm-22.05.nodes").read_text()
SGE = (RECORDED / "sge-8.1.9.hosts").read_text()


def slurm_node(fields):
    (node,) = slurm_nodes.read_nodes(Answer(0, f"NodeName=n {fields}\n".encode()))
    return node


def sge_hosts(text, names=()):
    return sge_nodes.read_nodes(Answer(0, text.encode()), names)


def test_a_draining_slurm_node_with_a_job_and_a_misleading_reason():
    (node,) = slurm_nodes.read_nodes(Answer(0, SLURM.encode()))
    assert (node.name, node.state, node.queues) == ("node1", NodeState.DRAINED, ("gpu",))
    assert (node.cpus, node.cpus_used, node.memory_mib, node.memory_free_mib) == (80, 4, 512000, 501760)
    assert node.gpus == (Gpus("v100", 8, 3),)


@pytest.mark.parametrize(
    ("gres", "used", "expected"),
    [
        ("(null)", "gpu:0", []),
        ("gpu", "gpu:0", [("", 1, 0)]),
        ("gpu:8(S:0-1)", "gpu:(null):3(IDX:0,2-3)", [("", 8, 3)]),
        ("gpu:4", "gpu:tesla:2(IDX:0-1)", [("", 4, 2)]),
        ("gpu:2080:4", "gpu:2080:1(IDX:0)", [("2080", 4, 1)]),
        ("gpu:a100:2(S:0),gpu:a100:2(S:1),shard:a100:32(S:0,1),tmp:1T", "gpu:a100:0(IDX:N/A)", [("a100", 4, 0)]),
        (
            "gpu:a30:4,gpu:a100_1g.5gb:7(S:1)",
            "gpu:a30:1(IDX:0),gpu:a100_1g.5gb:2",
            [("a30", 4, 1), ("a100_1g.5gb", 7, 2)],
        ),
        ("gpu:v100:2,shard:v100:8", "gpu:v100:0(IDX:N/A),shard:v100:1(IDX:0)", [("v100", 2, 1)]),  # from 22.05
        ("gpu:a:3,gpu:b:1,shard:a:12", "gpu:a:1(IDX:2),gpu:b:0,shard:a:3(3/4,0/4,0/4)", [("a", 3, 2), ("b", 1, 0)]),
        ("gpu:2,mps:200", "gpu:0,mps:0", [("", 2, 0)]),
        ("gpu:a:1,gpu:b:1", "gpu:0", [("a", 1, 0), ("b", 1, 0)]),
        ("gpu:a:1,gpu:b:1", "gpu:1", [("a", 1, None), ("b", 1, None)]),
        ("gpu:t4:no_consume:2,gpu_mem:no_consume:16G", "", [("t4", 2, None)]),
    ],
)
def test_gres(gres, used, expected):
    assert slurm_node(f"Gres={gres} GresUsed={used}").gpus == tuple(Gpus(*each) for each in expected)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (NodeState.UP, "IDLE MIXED+PLANNED ALLOCATED+COMPLETING IDLE+CLOUD+POWERED_DOWN IDLE+POWER"),
        (NodeState.DRAINED, "IDLE+DRAIN MIXED+DRAIN IDLE+MAINTENANCE+RESERVED MAINT IDLE+FAIL MIXED+REBOOT_REQUESTED"),
        (NodeState.DOWN, "DOWN DOWN*+DRAIN IDLE* IDLE+NOT_RESPONDING FUTURE DOWN+POWERED_DOWN IDLE+DRAIN+INVALID_REG"),
    ],
)
def test_slurm_states(state, words):
    assert {slurm_node(f"State={word}").state for word in words.split()} == {state}


def test_what_is_kept_for_the_system_is_not_for_jobs():
    node = slurm_node("CPUEfctv=60 CPUTot=64 RealMemory=1000 AllocMem=100 MemSpecLimit=200")
    assert (node.cpus, node.memory_mib, node.memory_free_mib) == (60, 800, 700)


def test_a_busy_and_a_disabled_grid_engine_host():
    busy, disabled = sge_hosts(SGE)
    assert (busy.state, busy.cpus, busy.cpus_used, busy.gpus) == (NodeState.UP, 8, 2, (Gpus("gpu", 2, 1),))
    assert (busy.memory_mib, busy.memory_free_mib) == (32768, 28672)
    assert busy.cards == (Card("v100", 32768, 0, 0),) * 2
    assert (disabled.state, disabled.slots) == (NodeState.DRAINED, {"gpu.q": Slots(8, 0, NodeState.DRAINED)})
    assert sge_hosts(SGE.replace(">d<", ">adu<"))[1].state is NodeState.DOWN


def test_nothing_is_left_of_an_overbooked_resource():
    host = sge_hosts(SGE.replace("dominance='hc'>", "dominance='hc'>-"))[0]
    assert (host.memory_free_mib, host.gpus) == (0, (Gpus("gpu", 2, 2),))


def test_resource_maps_wrapped_names_and_a_sites_own_resource():
    text = SGE.replace("gpu=2", "gpu=2(card0[id=0,dev=a] card1)").replace("v100;v100;", "Tesla \\\n     T4;Tesla T4;")
    host = sge_hosts(text)[0]
    assert host.gpus == (Gpus("gpu", 2, 1),)
    assert [card.name for card in host.cards] == ["Tesla T4"] * 2
    odd = SGE.replace("gpu=2", "accel=2").replace("'gpu'", "'accel'").replace("\ngpu ", "\naccel ")
    assert sge_hosts(odd)[0].gpus == ()
    assert sge_hosts(odd, ["accel"])[0].gpus == (Gpus("accel", 2, 1),)


def test_of_a_large_cluster_only_hosts_with_a_sign_of_gpus_are_described():
    def host(name, inside):
        return f" <host name='{name}'>\n   {inside}\n </host>\n"

    def resource(name, dominance, value):
        return f"<resourcevalue name='{name}' dominance='{dominance}'>{value}</resourcevalue>"

    xml = "".join(host(f"c{n}", resource("gpu.ndev", "hl", "0.000000")) for n in range(3000))
    xml += host("licensed", resource("cuda_seats", "gc", "5")) + host("full", resource("gpu", "hc", "0.000000"))
    xml += host("queued", "<queue name='GPU.q'>") + host("own", "<queue name='fast.q'>")
    xml += host("model", resource("a100", "hf", "1"))
    awk = ["awk", "-v", f"words={sge_nodes.GPU_WORDS}", "-v", "names= fast.q ", sge_nodes._PICK_HOSTS]
    assert subprocess.check_output(awk, input=xml, text=True).split() == ["full", "queued", "own", "model"]


@pytest.mark.parametrize("reader", [slurm_nodes, sge_nodes])
@pytest.mark.parametrize("answer", [Answer(1, b"error: no contact"), Answer(0, b""), Answer(0, b"<qhost><</qhost>")])
def test_a_failure_is_not_an_empty_cluster(reader, answer):
    with pytest.raises(UnreadableOutput):
        reader.read_nodes(answer)
