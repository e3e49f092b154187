"""Short ways to check a job in a test."""

from functools import cache

from core.validation import validate
from sites.policy.check import check_job
from sites.profiles.loading import load_profile, parse_profile
from sites.profiles.model import Profile
from sites.specs.grant import Grant
from sites.specs.job import JobSpec

profile = cache(load_profile)


def check(site, script="srun ./train", *, grant=None, fields=None, workspace=None, defaults=None, **resources):
    spec = validate(JobSpec, {"script": script, "resources": resources, **(fields or {})})
    site = site if isinstance(site, Profile) else profile(site)
    return check_job(spec, site, grant, workspace=workspace, defaults=defaults or {})


def accepted(*args, **kwargs):
    verdict = check(*args, **kwargs)
    assert verdict.errors == []
    return verdict


def sbatch(*lines, body="srun ./train"):
    return "".join(["#!/bin/bash\n", *(f"#SBATCH {line}\n" for line in lines), body, "\n"])


def qsub(*lines, body="./train"):
    return "".join(["#!/bin/bash\n", *(f"#$ {line}\n" for line in lines), body, "\n"])


def grant_of(*classes, **terms):
    usual = {"gpus": 1, "gpu_memory": "32G", "memory": "64G", "disk": "500G"}
    return validate(Grant, {"job_classes": [usual | each for each in classes or [{}]], **terms})


def codes(problems):
    return [problem.code for problem in problems]


def grid_engine_site(spelling, gpu=""):
    """A site that no code knows of."""
    return parse_profile(f"""
        format = 1
        name = "sixth"
        scheduler = "sge"
        defaults.walltime = "1h"
        [gpus.v100]
        memory = "16G"
        {gpu}
        [queues]
        "cpu.q".nodes = [{{ count = 1, cpus = 16, memory = "64G" }}]
        "cuda.q".nodes = [{{ count = 1, gpu = "v100", gpus = 4, cpus = 16, memory = "64G" }}]
        [sge]
        memory_resource = "virtual_free"
        pe = "threads"
        {spelling}
    """)
