"""From samples, written here as the wrapper writes them, to what an ended job shows and advises."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec import convert

from accounts.models import Account
from jobgate_client.cli.usage import show_usage
from jobgate_client.models import JobUsage, Placement
from jobs.models import Job
from jobs.states import State, Status
from jobs.transitions import transition
from jobs.usage.measurements import store_measurements
from sites.job_folder.samples import read_samples
from sites.models import Site
from tests.support.clusters import quick_profile
from tests.support.people import ok
from tests.support.visitors import Visitor

ROOMY = [{"name": "any", "gpus": 8, "gpu_memory": "48G", "memory": "400G", "disk": "1G"}]
BUSY, UNUSED = (90, 30_000, 32768), (0, 300, 32768)
OOM = "stderr:CUDA out of memory\n"


def use(*cards, task="", seconds=3600, gpu_seconds=None, cpus=1, memory=7000, state="read"):
    """A card is its percent, its peak and its size."""
    gpu_ticks = 100 * (seconds if gpu_seconds is None else gpu_seconds) * bool(cards)
    read = "".join(f" {percent * gpu_ticks}:{peak}:{size}" for percent, peak, size in cards)
    totals = f"{seconds // 10} {100 * seconds} {round(100 * seconds * cpus)} {memory} {state} {gpu_ticks}"
    return f"use{task}:use {totals}{read};\n"


@pytest.fixture
def ended(account, student):
    """Send a job, end it with these samples, and return its usage."""

    def end(text, resources=None, *, on=None, state=State.COMPLETED, ran=3600, classes=ROOMY, **fields):
        if on:
            Site.objects.update(profile_text=quick_profile(on))
        Account.objects.update(grant_json=account.grant_json | {"job_classes": classes})
        resources = {"gpus": 1, "cpus": 2, "memory": "8G", "walltime": "2h"} | (resources or {})
        job = Job.objects.get(
            pk=ok(student.post("/jobs", {"script": "true", "resources": resources} | fields), 202)["id"]
        )
        now = timezone.now()
        transition(job, Status(state, "It ended.", started_at=now - timedelta(seconds=ran), ended_at=now))
        store_measurements({job: read_samples(text)})
        return ok(student.get(f"/jobs/{job.pk}/usage")) | {"job": Job.objects.get(pk=job.pk)}

    return end


def said(usage):
    return {each["code"]: f"{each['detail']} {each['fix']}" for each in usage["advice"]}


def test_a_job_that_fits_its_request_gets_figures_and_no_advice(ended):
    usage = ended(use(BUSY, (40, 20_000, 32768), cpus=1.5), {"gpus": 2})
    figures = ("gpu_percent", "gpu_memory_peak_mib", "gpu_memory_mib", "cpus_busy", "memory_peak_mib", "complete")
    assert [usage[name] for name in figures] == [65, 30_000, 32768, 1.5, 7000, True]
    assert usage["advice"] == usage["notes"] == []
    assert (usage["job"].measured_gpu_seconds, usage["job"].idle_gpu_seconds) == (7200, 2520)


def test_a_smaller_card_is_suggested_only_with_a_request_that_gets_it(ended, student):
    card, named = (90, 5222, 11178), {"gpu_model": "gtx1080ti", "queue": "biggpunodes"}
    usage = ended(use(card), named, on="toronto")
    assert said(usage) == {
        "gpu_too_large": "Its peak GPU memory was 5.1 GB of 10.9: a GPU from smallgpunodes would do. Ask for 6G of GPU "
        "memory and the GPU model rtx2060 and the queue smallgpunodes. Your software must support compute "
        "capability 7.5."
    }
    change = {"resources": {"gpu_memory": "6G", "gpu_model": "rtx2060", "queue": "smallgpunodes"}}
    assert ok(student.post(f"/jobs/{usage['job'].pk}/resubmit", change), 202)["placement"]["gpu_model"] == "rtx2060"
    assert "Ask for 6G of GPU memory. " in said(ended(use(card), {"gpu_memory": "11G"}))["gpu_too_large"]
    assert "a gtx1080 would do" in said(ended(use(card), named | {"memory": "20G"}))["gpu_too_large"]
    assert not said(ended(use(card), named | {"cpus": 8, "memory": "8G"})).get("gpu_too_large")
    assert not said(ended(use((90, 7000, 11178)), {"gpu_memory": "8G"}))  # the large card was the scheduler's choice
    assert not said(ended(use((90, 5222, 32768)), {"gpu_vendor": "amd"}))


def test_a_site_with_one_model_gives_its_own_rule(ended):
    assert "at most 16G run on smaller machines" in said(ended(use((90, 5222, 32768)), on="magdeburg"))["gpu_too_large"]


@pytest.mark.parametrize(
    ("text", "resources", "code", "words"),
    [
        (use(BUSY, *[UNUSED] * 3), {"gpus": 4}, "gpus_unused", "1 of 4 GPUs was used.*Or ask for 1 GPU.$"),
        (use(BUSY, UNUSED, cpus=12), {"gpus": 2, "cpus": 20}, "gpus_unused", "Or ask for 1 GPU and 10 CPUs.$"),
        (use(UNUSED), {}, "gpus_unused", "is told to use one.$"),  # this site takes no job without a GPU
        (use((10, 9000, 32768), cpus=2), {}, "gpu_mostly_idle", "busy 10% of the time.*Or ask for 4 CPUs.$"),
        (use((10, 9000, 32768), cpus=10), {"cpus": 10}, "gpu_mostly_idle", "a job of their own.$"),
        (use(BUSY, cpus=1.2), {"cpus": 8}, "cpus_unused", "at most 1.2 of its 8 CPUs busy. Ask for 2 CPUs."),
        (use(BUSY, memory=3000), {"memory": "64G"}, "memory_unused", "2.9 GB of 64. Ask for 6G of memory."),
        ("stdout:no kernel image is available\n", {}, "no_kernel_image", "The v100 has compute capability 7.0."),
        (use(BUSY, UNUSED) + OOM, {"gpus": 2}, "gpu_out_of_memory", "or mixed precision.$"),
    ],
    ids=range(9),
)
def test_advice(ended, text, resources, code, words):
    advice = said(ended(text, resources))
    assert list(advice) == [code]
    assert re.search(words, advice[code])


def test_a_larger_card_is_suggested_only_within_the_grant(ended):
    assert "Ask for 48G of GPU memory." in said(ended(OOM, on="vsc5", state=State.FAILED))["gpu_out_of_memory"]
    assert "Ask for" not in said(ended(OOM, classes=[ROOMY[0] | {"gpu_memory": "40G"}]))["gpu_out_of_memory"]


@pytest.mark.parametrize(
    ("text", "options", "note", "measured"),
    [
        ("", {}, "Nothing was measured: it ended before the first sample", 0),
        (use(UNUSED, UNUSED), {}, "Nothing was measured", 0),
        (use(state="unsure"), {}, "Its GPUs were not measured: it could not be told which", 0),
        (use(UNUSED, gpu_seconds=600, state="silent"), {}, "measured for only 10m of 1h: the site's tool", 600),
        (use(UNUSED, seconds=600), {}, "Only 10m of its 1h were measured.", 600),
        (use(UNUSED, task=".2") + use(UNUSED, task=".9"), {"array": "1-3"}, "Only 1 of its 3 tasks", 3600),
        (use(UNUSED, UNUSED), {"resources": {"gpus": 4, "nodes": 2}, "on": "vsc5"}, "first of its 2 nodes", 7200),
    ],
    ids=range(7),
)
def test_a_part_is_called_a_part_and_gets_no_advice(ended, text, options, note, measured):
    usage = ended(text, **options)
    assert note in usage["notes"][0]
    assert (usage["complete"], usage["advice"]) == (False, [])
    assert usage["gpu_percent"] == (0 if measured else None)
    assert usage["job"].measured_gpu_seconds == measured


def test_a_job_that_broke_off_or_was_brief_shows_little_of_its_needs(ended):
    assert not said(ended(use(UNUSED), state=State.FAILED))
    assert not said(ended(use(UNUSED, seconds=20), ran=25))
    assert not said(ended(use((5, 9000, 32768), seconds=60, memory=10), ran=60))


def test_a_job_cannot_claim_more_gpu_time_than_it_held(ended):
    job = ended(use((50, 1, 2), seconds=10**9), ran=100)["job"]
    assert (job.measured_gpu_seconds, job.idle_gpu_seconds) == (100, 50)


def test_an_array_is_weighted_by_its_tasks_times(ended):
    usage = ended(use((100, 9000, 32768), task=".1", seconds=2700) + use(UNUSED, task=".2", seconds=900), array="1-2")
    assert (usage["gpu_percent"], usage["gpu_memory_peak_mib"], usage["complete"]) == (75, 9000, True)


def test_the_page_and_the_client_show_it_with_a_gap_where_the_tool_failed(ended, student, capsys):
    marks = ["90000:90000:90000:9000000:7000:16384", "180000:180000:90000:9000000:10:0"]
    marks += ["360000:900000:270000:18000000:10:300"]
    usage = ended(use((66, 16384, 32768), gpu_seconds=2700, cpus=2.5) + f"use:plot {' '.join(marks)};\n" + OOM)
    assert [point["gpu_percent"] for point in usage["points"]] == [100, None, 50]
    for path in ("", "/state"):
        page = Visitor(student).open(f"/jobs/{usage['job'].pk}{path}")
        assert "GPU use 66% of the time Peak GPU memory 16G of 32G CPUs busy 2.5 of 2 Peak main memory" in page.text
        assert "ran out of its own memory" in page.text
        assert "measured for only 45m of 1h" in page.text
        assert 'd="M0.00 100V0.0H25.00V100M50.00 100V50.0H100.00V100"' in page.response.text
        assert '<rect x="25.00" width="25.00"' in page.response.text
    show_usage(convert(usage, JobUsage), convert(usage.pop("job").placement, Placement), {})
    out, err = capsys.readouterr()
    assert "peak GPU memory 16G of 32G CPUs busy 2.5 of 2 peak memory 6.8G of 8G usage Its" in " ".join(out.split())
    assert err.startswith("advice[gpu_out_of_memory]")
