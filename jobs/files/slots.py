"""Caps on the web process's threads that wait for one site, so that no hung cluster or slow client takes them all."""

from contextlib import AbstractContextManager

from accounts.models import Account, User
from jobs.file_codes import FileCode
from jobs.shares import Shares


class Slots:
    """Each site has its own, which are shared by person."""

    def __init__(self, what: str, per_site: int) -> None:
        self.what, self.per_site = what, per_site
        self._of_site: dict[int, Shares] = {}

    def take(self, account: Account, user: User, wait_seconds: float = 0) -> AbstractContextManager[None]:
        new = Shares(f"open {self.what} on this site", self.per_site, FileCode.TOO_MANY_TRANSFERS)
        shares = self._of_site.setdefault(account.site_id, new)
        return shares.take(user.pk, group=account.pk, wait_seconds=wait_seconds)


TRANSFERS = Slots("transfers", 64)
FOLLOWERS = Slots("followed logs", 128)
TERMINALS = Slots("terminals", 128)
