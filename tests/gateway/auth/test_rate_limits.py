from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

from django.db import connection

from accounts.auth.rate_limits import Limit, TooManyAttempts, count_attempt
from accounts.auth.totp import verify
from core.errors import Refusal
from tests.support.signing_in import app_code


def successes(work, refusal, threads):
    together = Barrier(threads)

    def once(_):
        together.wait(30)
        try:
            with suppress(refusal):
                work()
                return 1
            return 0
        finally:
            connection.close()

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(once, range(threads)))


def test_tries_at_the_same_moment_get_past_no_limit(transactional_db, enrolled, admin):
    assert successes(lambda: count_attempt(Limit("burst", 3, 1)), TooManyAttempts, threads=10) <= 3
    for code in (app_code(enrolled[0], 1), enrolled[1][0]):
        assert successes(lambda code=code: verify(user=admin, typed=code), Refusal, threads=2) == 1
