"""Pages of a table that is too long to count."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.core.paginator import Paginator

PAGES_AHEAD = 4


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """It counts only a few pages past the one that is shown. Each page leads on to further ones."""

    def __init__(self, rows: Any, per_page: int, shown: str) -> None:
        super().__init__(rows, per_page)
        number = self._shown = max(1, int(shown)) if shown.isdecimal() and len(shown) < 10 else 1
        self._keys = rows.values("pk")
        self.most = (number + PAGES_AHEAD) * per_page

    @cached_property
    def count(self) -> int:
        return len(self._keys[: self.most + 1])  # in the page's order, so that the same index serves it

    @property
    def is_capped(self) -> bool:
        return self.count > self.most

    @property
    def near_pages(self) -> Iterable[int | str]:
        return self.get_elided_page_range(min(self._shown, self.num_pages))
