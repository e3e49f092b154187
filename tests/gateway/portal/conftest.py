import pytest

from accounts.models import AccountRequest
from accounts.requests.tutor_links import tutor_link


@pytest.fixture
def waiting(asked):
    """A request that waits for the tutor."""
    return AccountRequest.objects.get(pk=asked.rpartition("/")[2])


@pytest.fixture
def link(waiting, settings):
    return tutor_link(waiting).removeprefix(settings.PUBLIC_URL)
