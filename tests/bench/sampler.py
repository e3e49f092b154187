"""The sampler's share of a core: `python -m tests.bench.sampler [SECONDS]`. The cases run side by side."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sites.job_folder.attempts import wrapper_file
from sites.job_folder.launch import launch_file
from sites.schedulers.registry import SCHEDULERS
from sites.specs.verdict import Launch, Placement
from tests.support import gpu_tools

COSTLY = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.2: pass'\n{gpu_tools.NVIDIA_SMI}"
CASES = {
    "4 GPUs, 10 processes": (10, {}),
    "4 GPUs, 200 processes": (200, {}),
    "a tool that takes 0.2 s of CPU": (10, {"nvidia_smi": COSTLY}),
}


def start(folder, processes, tools):
    script = f"#!/bin/bash\nfor n in {{1..{processes}}}; do sleep 3600 & done; wait"
    before = [f"PATH={gpu_tools.install(folder / 'bin', **tools)}:$PATH"]
    launch = Launch("job", script, before=before, last=["echo $jg_sampler >sampler"], gpu_monitor="nvidia-smi")
    placement = Placement("site", None, None, 1, 4, 1, None, 3600, "")
    settings = launch_file(launch, placement, job_id=str(folder), workspace=str(folder), has_secrets=False)
    wrapper = wrapper_file(SCHEDULERS["sge"], str(folder), [])
    for name, text in {"script": script, "launch": settings, "wrapper": wrapper}.items():
        (folder / name).write_text(text)
    env = {"PATH": os.defpath, "HOME": str(folder), "JOB_ID": "7", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}
    return subprocess.Popen(["bash", folder / "wrapper"], env=env, start_new_session=True)


def main(seconds):
    with TemporaryDirectory() as root:
        folders = {name: Path(root, str(number)) for number, name in enumerate(CASES)}
        for folder in folders.values():
            folder.mkdir()
        wrappers = [start(folders[name], *case) for name, case in CASES.items()]
        try:
            time.sleep(seconds)
            for name, folder in folders.items():
                stat = Path(f"/proc/{(folder / 'sampler').read_text().strip()}/stat").read_text().split()
                ticks, rounds = sum(map(int, stat[13:17])), (folder / "use").read_text().split()[1]
                print(f"{name}: {ticks / seconds:.2f}% of a core, {rounds} samples")
        finally:
            for wrapper in wrappers:
                os.killpg(wrapper.pid, signal.SIGKILL)
                wrapper.wait()


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 300)
