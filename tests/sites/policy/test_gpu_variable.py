import subprocess

import pytest

from sites.policy.check import check_job
from sites.profiles.loading import parse_profile
from sites.specs.job import JobSpec


@pytest.mark.parametrize(
    ("granted", "visible"),
    [("0,2", "0,2"), ("1 3", "1,3"), ("GPU1  gpu12", "1,12"), ("GPU-8a1f GPU-c2", "GPU-8a1f,GPU-c2"), ("", "")],
)
def test_the_schedulers_grant_reaches_cuda_in_its_own_form(granted, visible):
    profile = parse_profile('format = 1\nbased_on = "wynton"\nenvironment.gpu_variable = "SGE_HGR_gpu"')
    launch = check_job(JobSpec(script="true", resources={"gpus": 1, "walltime": "1h"}), profile).launch
    code = "\n".join([*launch.before, "printenv CUDA_VISIBLE_DEVICES"])
    assert subprocess.check_output(["env", f"SGE_HGR_gpu={granted}", "bash", "-c", code], text=True) == f"{visible}\n"
