from contextlib import ExitStack, suppress

from core.errors import Unavailable
from core.fair_share import FairShare
from jobs.codes import FileCode


def take_all(held, shares, person, **options):
    taken = 0
    with suppress(Unavailable):
        while taken <= shares.total:
            held.enter_context(shares.take(person, **options))
            taken += 1
    return taken


def test_each_person_gets_half_of_what_is_left_and_gives_it_back():
    shares = FairShare("transfers", 64, FileCode.TOO_MANY_TRANSFERS)
    with ExitStack() as held:
        assert [take_all(held, shares, person) for person in range(8)] == [32, 16, 8, 4, 2, 1, 1, 0]
    with ExitStack() as held:
        assert take_all(held, shares, 0, count=10) == 3


def test_an_accounts_members_together_leave_a_quarter():
    shares = FairShare("transfers", 64, FileCode.TOO_MANY_TRANSFERS)
    with ExitStack() as held:
        assert sum(take_all(held, shares, person, group="a") for person in range(20)) == 48
        assert take_all(held, shares, "outsider", group="b") == 8
