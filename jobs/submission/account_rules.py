"""Applying the site's rules and an account's grant to a job."""

from accounts.models import Account
from sites.policy.check import check_job
from sites.specs.grant import Grant
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict


def check_for_account(spec: JobSpec, account: Account, grant: Grant) -> Verdict:
    """`grant` is the account's, which a caller with many jobs parses once."""
    site = account.site
    return check_job(
        spec,
        site.profile,
        grant,
        defaults=site.job_defaults,
        workspace=account.workspace,
        own_folders=account.is_personal,
    )
