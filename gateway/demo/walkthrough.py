"""From an account request to a job's output, over the API alone."""

import sys
import time
from collections.abc import Callable
from typing import Any

import httpx

from gateway.api.examples import APPLICATION, JOB

PATIENCE_SECONDS = 120
SCRIPT = """#!/bin/bash
echo "Hello from Slurm job $SLURM_JOB_ID in the partition $SLURM_JOB_PARTITION."
srun bash -c 'echo "My GPU, a stand-in: CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES"'
"""


class Story:
    def __init__(self, url: str, users: dict[str, dict[str, str]], say: Callable[[str], None]) -> None:
        self._http = httpx.Client(base_url=f"{url}/api/v1", timeout=30, trust_env=False)
        self._users = users
        self._say = say

    def tell(self) -> str:
        """Return the student's account."""
        self._wait("the gateway to start", self._is_up)
        account = self._earlier_account() or self._get_account()
        self._run_job(account)
        return account

    def _earlier_account(self) -> str | None:
        for account in self._call("student", "GET", "/accounts?state=active").json()["results"]:
            self._say(f"The student still has the account for “{account['project']}” that tutor and admin approved.")
            return str(account["id"])
        return None

    def _get_account(self) -> str:
        request = self._call("student", "POST", "/account-requests", APPLICATION.value).json()
        self._say(f"The student asks for an account for “{request['project']}”: {request['state']}")
        for role, words in (("tutor", "The tutor agrees"), ("admin", "The administrator approves")):
            request = self._call(role, "POST", f"/account-requests/{request['id']}/approve").json()
            self._say(f"{words}: {request['state']}")
        path = f"/accounts/{request['account']}"
        self._wait("the workspace", lambda: self._call("student", "GET", path).json()["state"] == "active")
        self._say("A worker makes the workspace over SSH: active")
        return str(request["account"])

    def _run_job(self, account: str) -> None:
        spec = {"account": account, "name": "hello", "script": SCRIPT, "resources": JOB.value["resources"]}
        greedy = spec | {"resources": spec["resources"] | {"gpu_memory": "80G"}}
        error = self._call("student", "POST", "/jobs/check", greedy).json()["errors"][0]
        self._say(f"A job with 80 GB of GPU memory would be refused: {error['detail']} {error['fix']}")
        job = self._call("student", "POST", "/jobs", spec).json()
        self._say(f"The student posts a job for one {job['placement']['gpu_model']}: {job['state']}")

        def has_ended() -> bool:
            state_before = job["state"]
            job.update(self._call("student", "GET", f"/jobs/{job['id']}").json())
            if job["state"] != state_before:
                self._say(f"  {job['state']}: {job['detail']}")
            return job["ended_at"] is not None

        self._wait("the job to end", has_ended)
        for stream in ["stdout"] if job["joined_output"] else ["stdout", "stderr"]:
            for line in self._call("student", "GET", f"/jobs/{job['id']}/logs?stream={stream}").text.splitlines():
                self._say(f"  | {line}")
        if job["state"] != "completed":
            sys.exit("The demo's job did not complete. The cluster's logs are in the demo's folder, under cluster/log.")

    def _is_up(self) -> bool:
        try:
            return self._http.get("/me").status_code == 401
        except httpx.TransportError:
            return False

    def _call(self, role: str, method: str, path: str, body: Any = None) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._users[role]['token']}"}
        response = self._http.request(method, path, json=body, headers=headers)
        if response.is_error:
            sys.exit(f"{method} {path} answered {response.status_code}: {response.text}")
        return response

    def _wait(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                sys.exit(f"Waited {PATIENCE_SECONDS} s for {what} in vain. Try again with an empty --home.")
            time.sleep(0.1)
