"""Caps on the web process's threads that wait for one site, so that no hung cluster or slow client takes them all."""

import threading
from contextlib import AbstractContextManager

from accounts.models import Account, User
from core.fair_share import FairShare
from jobs.codes import FileCode


class SiteLimit:
    """Each site has its own, which are shared by person."""

    def __init__(self, what: str, per_site: int) -> None:
        self.what = what
        self.per_site = per_site
        self._of_site: dict[int, FairShare] = {}
        self._lock = threading.Lock()

    def take(self, account: Account, user: User, wait_seconds: float = 0) -> AbstractContextManager[None]:
        with self._lock:
            if not (shares := self._of_site.get(account.site_id)):
                what = f"open {self.what} on this site"
                shares = FairShare(what, self.per_site, FileCode.TOO_MANY_TRANSFERS, of=account.site_id)
                self._of_site[account.site_id] = shares
        return shares.take(user.pk, group=account.pk, wait_seconds=wait_seconds)


TRANSFERS = SiteLimit("transfers", 64)
FOLLOWERS = SiteLimit("followed logs", 128)
