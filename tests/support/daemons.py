"""Whatever starts a daemon or a browser calls `require_daemons` first, so that `--quick` can leave its tests out."""

import pytest

are_wanted = True


def require_daemons():
    if not are_wanted:
        pytest.skip("It needs a daemon.")
