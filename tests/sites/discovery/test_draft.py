"""The pure parts of `site discover`: cards by their names, modules, and text that stays text."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sites.discovery.cards import identify
from sites.discovery.discover import draft_profile, read_modules
from sites.discovery.draft import Draft
from sites.discovery.survey import QueueFacts, Survey
from sites.policy.check import check_job
from sites.profiles.loading import parse_profile
from sites.schedulers.gridengine.discovery import host_pattern
from sites.schedulers.slurm.nodes import read_nodes
from sites.specs.job import JobSpec
from sites.ssh.framing import Answer

NODE = (Path(__file__).parents[1] / "schedulers/recorded/slurm-22.05.nodes").read_text()


@pytest.mark.parametrize(
    ("text", "name", "gb", "capability", "is_sure"),
    [
        ("a100", "a100", 40, "8.0", False),
        ("a100-80", "a100", 80, "8.0", True),
        ("nvidia_h100_80gb_hbm3_1g.10gb", "", 10, "9.0", True),
        ("a100_1g.10gb", "", 10, "8.0", True),
        ("a100_3g_20gb", "", 20, "8.0", True),
        ("amd_a100nv_8", "a100", 40, "8.0", False),
        ("v100_384gb", "v100", 16, "7.0", False),
        ("Tesla V100-SXM2-32GB", "v100", 32, "7.0", True),
        ("teslav100s", "v100s", 32, "7.0", True),
        ("v100sxm2", "v100", 16, "7.0", False),
        ("NVIDIA GH200 480GB", "gh200", 96, "9.0", False),
        ("GeForce_GTX_1080_Ti", "gtx1080ti", 11, "6.1", True),
        ("2080ti", "rtx2080ti", 11, "7.5", True),
        ("rtxa6000", "a6000", 48, "8.6", True),
        ("rtx_6000_ada", "rtx6000ada", 48, "8.9", True),
        ("l40s", "l40s", 48, "8.9", True),
        ("NVIDIA TITAN RTX", "titanrtx", 24, "7.5", True),
        ("zen2_0256_a40x2", "a40", 48, "8.6", True),
        ("mi250x", "mi250", 64, None, True),
        ("a1000", "", 1, None, False),
        ("node1080", "", 1, None, False),
        ("host4", "", 1, None, False),
    ],
)
def test_cards(text, name, gb, capability, is_sure):
    model = identify(text)
    assert (model.name, model.memory, model.compute_capability) == (name, gb * 1024, capability)
    assert bool(model.doubt) != is_sure
    assert (model.vendor == "amd") == name.startswith("mi")


def drafted(*nodes):
    """Each node is a recorded one with other GPUs and features."""
    lines = [f"NodeName=n{number} {fields} {NODE}" for number, fields in enumerate(nodes)]
    queue = QueueFacts("gpu", read_nodes(Answer(0, "".join(lines).encode())), None, {})
    return draft_profile(Survey("slurm", {"gpu": queue}, {}, None), "lab")


def test_cards_that_slurm_cannot_tell_apart_are_promised_as_the_smaller():
    text = drafted("Gres=gpu:v100:4 AvailableFeatures=32gb", "Gres=gpu:v100:4 AvailableFeatures=16gb")
    assert 'memory = "16G"  # CHECK: Some have more' in text


def test_slices_features_and_unknown_cards_each_get_a_model():
    nodes = ["Gres=gpu:a100:1,gpu:a100_1g.5gb:7", "Gres=gpu:tesla:2 AvailableFeatures=ib,v100,v100-32g", "Gres=gpu:1"]
    text = drafted(*nodes)
    profile = parse_profile(text)
    assert {name: (gpu.memory // 1024, gpu.gres_type or gpu.feature) for name, gpu in profile.gpus.items()} == {
        "a100": (40, "a100"),
        "a100_1g.5gb": (5, "a100_1g.5gb"),
        "v100": (32, "v100-32g"),
        "gpu": (1, None),
    }
    assert profile.slurm.other_features == ["ib", "v100"]
    assert "CHECK: The card is unknown" in text
    assert [name for name, gpu in profile.gpus.items() if gpu.on_request] == ["gpu"]


def test_a_site_whose_only_card_is_unknown_still_takes_a_gpu_job():
    verdict = check_job(JobSpec(script="true", resources={"gpus": 1}), parse_profile(drafted("Gres=gpu:1")))
    assert "--gres=gpu:1" in verdict.directives


def test_modules_with_their_marks_and_folders():
    text = b"modules:\n/opt/modules:\ncuda/\ncuda/12.3(default)\ngcc/13 <L>\nERROR: no such folder\nlibs/fftw/3\n"
    assert read_modules(Answer(0, text)) == ["cuda", "cuda/12.3", "gcc", "gcc/13", "libs/fftw", "libs/fftw/3"]
    assert read_modules(Answer(1, b"")) is None


def test_a_wildcard_only_where_it_fits_no_other_host():
    assert host_pattern(["gpu-a1", "gpu-a2"], ["gpu-b1"]) == "gpu-a*"
    assert host_pattern(["gpu1", "gpu3"], ["gpu2"]) == "(gpu1|gpu3)"


@given(st.text())
def test_the_clusters_words_stay_in_their_string_or_comment(text):
    draft = Draft()
    draft.table("t").guess("key", [text], text)
    draft.table("t").check(text)
    plain = "".join(c if c.isprintable() else "?" for c in text)
    assert tomllib.loads(str(draft)) == {"t": {"key": [plain]}}
