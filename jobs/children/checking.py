"""Holding a call of sbatch or qsub inside a job to the account's grant and the site's rules."""

from dataclasses import dataclass, replace
from functools import cache

from accounts.grants.lifecycle import why_unusable
from accounts.models import Account
from accounts.provisioning.disk_usage import why_too_full
from core.errors import Problem, Refusal
from core.validation import validate
from jobs.codes import JobCode
from jobs.submission.account_rules import check_for_account
from sites.codes import AdviceCode, RuleCode
from sites.schedulers.base import Call
from sites.schedulers.records import Submission, as_words
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict


@dataclass(frozen=True)
class CheckedCall:
    submission: Submission
    verdict: Verdict
    is_driver: bool = False


class CallChecker:
    """Checks all but the budget and the limits on what runs at once. Equal requests are checked once."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.grant = account.grant
        self._check_script = cache(self._check)

    @property
    def has_limits(self) -> bool:
        limits = self.grant.max_running_jobs, self.grant.max_gpus_in_use, self.account.site.profile.max_running_jobs
        return any(limit is not None for limit in limits)

    def check(self, call: Call) -> CheckedCall:
        site = self.account.site
        found = Diagnostics()
        submission = site.scheduler.read_submission(call, site.profile, found)
        verdict, is_driver = self._check_script(submission.script)
        obstacles = filter(None, [why_unusable(self.account), why_too_full(self.account)])
        return CheckedCall(submission, replace(verdict, errors=[*obstacles, *found.errors, *verdict.errors]), is_driver)

    def options_to_add(self, checked: CheckedCall) -> list[str]:
        """Return what bounds the job. Under limits it starts held, and `limits.py` releases it in its turn."""
        scheduler = self.account.site.scheduler
        hold = [scheduler.hold_option] if self.has_limits else []
        return [*as_words(checked.verdict.directives), *checked.submission.added, *hold]

    def _check(self, script: str) -> tuple[Verdict, bool]:
        """Check a script. It cannot say that it is a setup job or a driver, and so is tried as one if it must be."""
        verdict = self._verdict(script)
        if any(error.code is RuleCode.GPU_REQUIRED for error in verdict.errors):
            for kind in ("setup", "driver"):
                if (small := self._verdict(script, **{kind: True})).ok:
                    return small, kind == "driver"
        return verdict, False

    def _verdict(self, script: str, **kind: bool) -> Verdict:
        try:
            spec = validate(JobSpec, {"script": script, **kind})
        except Refusal as refusal:
            return Verdict(list(refusal.problems), [])
        verdict = check_for_account(spec, self.account, self.grant)
        errors = [
            Problem(JobCode.CHILD_NOT_POSSIBLE, warning.detail, "Send it through the gateway.")
            for warning in verdict.warnings
            if warning.code is AdviceCode.APPROVAL_NEEDED
        ]
        if verdict.launch and verdict.launch.renumbered:
            detail = "The scheduler does not take these task ids, which only the gateway's wrapper can supply."
            errors.append(Problem(JobCode.CHILD_NOT_POSSIBLE, detail, "Number the tasks from 1, without gaps."))
        return replace(verdict, errors=[*verdict.errors, *errors])
