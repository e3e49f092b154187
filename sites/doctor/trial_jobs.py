"""Sending the scheduler what the gateway would send: as a dry run for each queue, and as one real job."""

import shlex
import time
from collections.abc import Iterator
from uuid import uuid4

from core.validation import validate
from sites.doctor.basics import scratch_folder
from sites.doctor.entering import AWAIT_ENTRY, enter_job
from sites.doctor.findings import Finding, failed, passed, warning
from sites.doctor.session import Session
from sites.job_folder.attempts import batch_prelude, read_attempt, submit_command
from sites.job_folder.launch import launch_file
from sites.job_folder.trace import Trace, read_trace, trace_command
from sites.policy.candidates import all_node_types
from sites.policy.check import check_job
from sites.profiles.model import Profile
from sites.schedulers.records import JobAction, Phase, Record, Result, output_of, scheduler_name
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict
from sites.ssh.framing import timeout

SENDER = "jobgate-doctor"
WALLTIME = "2m"
LONGEST_PAUSE_SECONDS = 5
SCRIPT = '#!/bin/bash\necho "on $HOSTNAME${CUDA_VISIBLE_DEVICES:+, with GPU $CUDA_VISIBLE_DEVICES}" >seen\n'


def dry_runs(session: Session) -> Iterator[Finding]:
    """Dry-run each queue and model as one account, and one as each other account, which Slurm may not know."""
    runner = session.runner
    samples = _samples(session.profile)
    for label, verdict in samples.items():
        yield _dry_run(session, runner, label, verdict)
    others = [_dry_run(session, user, *next(iter(samples.items()))) for user in session.runners if user != runner]
    yield from (finding for finding in others if finding.fix)


def _samples(profile: Profile) -> dict[str, Verdict]:
    """Make a small job for each queue and GPU model. The first is on the GPU that jobs get by default."""
    samples = {}
    node_types = sorted(all_node_types(profile), key=lambda node_type: not node_type.gpu)
    node_types = [each for each in node_types if not profile.queues[each.queue].closed] or node_types
    for queue, model in dict.fromkeys((node_type.queue, node_type.model) for node_type in node_types):
        resources = {"queue": queue, "walltime": WALLTIME} | ({"gpus": 1, "gpu_model": model} if model else {})
        if profile.queues[queue].whole_node:
            resources.pop("gpus", None)
        spec = validate(JobSpec, {"script": SCRIPT, "resources": resources, "setup": not model})
        samples[f"{queue} ({model})" if model else queue] = check_job(spec, profile)
    return samples


def _dry_run(session: Session, user: str, label: str, verdict: Verdict) -> Finding:
    if not verdict.ok:
        return failed(
            "test-only", f"The profile refuses a small job in {label}: {verdict.errors[0]}", "Correct the profile."
        )
    command = session.scheduler.submit_command(name=SENDER, sender=SENDER, directives=verdict.directives, hold=False)
    answer = session.ask(
        user, f"{timeout(0.75)} {shlex.join(command)} {session.scheduler.dry_run_option} <<<'#!/bin/bash'"
    )
    if answer.status == 0:
        return passed("test-only", f"{label} would take a job of {user}.")
    fix = f"Let {user} use the queue, or correct the profile. The options were: {' '.join(verdict.directives)}"
    return failed("test-only", f"{label} refuses a job of {user}: {output_of(answer)}", fix)


def real_job(session: Session, seconds: float) -> Iterator[Finding]:
    user = session.runner
    name = scheduler_name(uuid4())
    label, verdict = next(iter(_samples(session.profile).items()))
    with scratch_folder(session, user) as made:
        if not verdict.ok or made.status != 0:
            yield failed("job", f"No job can be prepared for {label}.", "Mend what failed above.")
            return
        try:
            if refusal := _submit(session, user, name, made.text, verdict):
                fix = f"Let {user} use the queue, or correct the profile."
                yield failed("job", f"{label} did not take the job: {refusal}", fix)
            else:
                yield from _sight(session, user, name)
                yield from _await(session, user, name, made.text, seconds)
        finally:
            session.ask(user, session.scheduler.action_command(JobAction.CANCEL, name=name, user=user))


def _sight(session: Session, user: str, name: str) -> Iterator[Finding]:
    control = session.site.user
    if user == control:
        return
    if seen := _listed(session, control, user, name):
        yield passed("pool's jobs", f"{control} sees job {seen[0].id} of {user}.")
    elif own := _listed(session, user, user, name):  # or it has left the queue already
        detail = f"{control} does not see job {own[0].id} of {user}."
        yield failed("pool's jobs", detail, session.scheduler.visibility_fix.format(user=control))


def _submit(session: Session, user: str, name: str, folder: str, verdict: Verdict) -> str | None:
    """Return the scheduler's words unless it took the job."""
    assert verdict.launch
    assert verdict.placement
    may_enter = session.profile.interactive.enabled
    script = verdict.launch.script + (AWAIT_ENTRY if may_enter else "")
    launch = launch_file(
        verdict.launch, verdict.placement, job_id=name, workspace=folder, has_secrets=False, may_enter=may_enter
    )
    arguments = session.scheduler.submit_command(name=name, sender=SENDER, directives=verdict.directives, hold=False)
    command = submit_command(folder, 1, script=script, launch=launch, secrets="", own_ids=[], command=arguments)
    attempt = read_attempt(session.scheduler, session.ask(user, command, batch_prelude(session.scheduler, [folder])))
    if attempt.receipt and attempt.receipt.result is Result.SUBMITTED:
        return None
    return (attempt.receipt.words if attempt.receipt else attempt.words) or "It gave no answer."


def _listed(session: Session, asker: str, user: str, name: str) -> list[Record]:
    records = session.scheduler.read_queue(session.ask(asker, session.scheduler.queue_command([user])))
    return [record for record in records if record.name == name]


def _await(session: Session, user: str, name: str, folder: str, seconds: float) -> Iterator[Finding]:
    began = time.monotonic()
    is_to_enter = session.profile.interactive.enabled
    while live := [record for record in _listed(session, user, user, name) if record.phase.is_live]:
        record = live[0]
        waited = time.monotonic() - began
        if record.hopeless:
            fix = "Check that the nodes share workspace_root, and that the profile's limits are the cluster's."
            yield failed("job", f"Job {record.id} cannot start. {record.why}", fix)
            return
        if waited >= seconds:
            detail = f"Job {record.id} has not ended after {seconds:g} s ({record.raw}), and is cancelled. {record.why}"
            yield failed("job", detail.strip(), "If the cluster is only busy, give a longer --wait.")
            return
        if is_to_enter and record.phase is Phase.RUNNING:
            is_to_enter = False
            yield from enter_job(session, user, folder)
        time.sleep(min(max(0.3, waited / 5), LONGEST_PAUSE_SECONDS))
    session.ask(user, f"ls {shlex.quote(folder)}")  # NFS may remember that the files were absent
    yield _judge(session, user, folder, read_trace(session.scheduler, session.ask(user, trace_command(folder))))


def _judge(session: Session, user: str, folder: str, trace: Trace) -> Finding:
    if not trace.lock_holder:
        fix = "Set workspace_root to a folder that the nodes share, by the same path, and may write to."
        return failed("job", f"The job left no trace in {folder}.", fix)
    seen = session.ask(user, f"head -c 200 {shlex.quote(folder)}/seen")
    run = trace.runs.get(None)
    said = " ".join(f"{trace.log} {trace.errors}".split())[-500:]
    if not run or run.exit_code != 0 or seen.status != 0:
        fix = f"Check {user}'s login files on the nodes, and [environment] in the profile."
        return failed(
            "job", f"Job {trace.lock_holder} started, but its script did not run to its end. {said}".strip(), fix
        )
    detail = f"Job {trace.lock_holder} of {user} ran {output_of(seen)}, and wrote to the workspace."
    if "set-up line of the site failed" in trace.errors:
        return warning("job", f"{detail} But: {said}", "Correct [environment] in the profile.")
    return passed("job", detail)
