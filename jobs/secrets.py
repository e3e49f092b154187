"""Secret variables: encrypted in the database, and taken off the cluster once their job has ended."""

import logging
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import SecretStr

from core.encryption import decrypt, encrypt, reencrypted
from core.prepared_queries import current_time, fetch
from jobs.models import Job
from sites import connections
from sites.job_folder.attempts import wipe_command
from sites.models import Site
from sites.schedulers.records import output_of
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

WIPES_AT_ONCE = 500
RETRY = timedelta(minutes=5)
GIVE_UP = timedelta(days=7)


def encrypt_secrets(secrets: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: encrypt(value.get_secret_value()) for name, value in secrets.items()}


def decrypt_secrets(sealed: Mapping[str, str]) -> dict[str, str]:
    """Decrypt a job's secrets, leaving out those that were encrypted under an unknown key."""
    return {name: text for name, token in sealed.items() if (text := decrypt(token)) is not None}


def reencrypt_secrets(sealed: Mapping[str, str], keys: Sequence[str]) -> dict[str, str]:
    """Encrypt under the present key those secrets that were encrypted under one of `keys`."""
    return {name: reencrypted(token, keys) for name, token in sealed.items()}


def record_secrets_sent(jobs: Sequence[Job]) -> None:
    """Call it before they are sent: the answer may never come."""
    if jobs:
        Job.objects.filter(pk__in=[job.pk for job in jobs]).update(wipe_due_at=timezone.now())


def due_wipes() -> QuerySet[Job]:
    return Job.objects.filter(wipe_due_at__lte=current_time()).exclude(ended_at=None)


def _due_wipes_of(site: Site, user: str) -> QuerySet[Job]:
    return due_wipes().filter(site=site, account__unix_user=user).select_related("account")[:WIPES_AT_ONCE]


def wipe_secrets(site: Site, user: str) -> None:
    """Delete ended jobs' secrets from the cluster.

    The wrapper cannot do it: other tasks or a requeue may follow, and a cancelled job has no wrapper.
    """
    if not (jobs := fetch(_due_wipes_of, site, user)):
        return
    now = timezone.now()
    rows = Job.objects.filter(pk__in=[job.pk for job in jobs])
    try:
        answer = connections.run(site, user, {"wipe": wipe_command(job.folder for job in jobs)})["wipe"]
        trouble = output_of(answer) if answer.status else ""
    except SshError as error:
        trouble = str(error)
    if trouble:
        log.warning("Cannot remove the secrets of ended jobs of %s: %s", user, trouble, extra={"site": site.name})
        rows.update(wipe_due_at=now + RETRY)
        rows = rows.filter(ended_at__lt=now - GIVE_UP)
    rows.update(wipe_due_at=None)
