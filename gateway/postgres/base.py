import time
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

LONGEST_WAIT_SECONDS = 60
TRUSTED_SECONDS = 0.05  # a connection that was in use this recently is not checked; no restart is so quick

_returned_at: WeakKeyDictionary[Any, float] = WeakKeyDictionary()


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any
    _last_given: ClassVar[float] = 0

    def get_new_connection(self, conn_params: Any) -> Any:
        """Get a connection from the pool.

        Keep waiting while other threads get theirs: the pool is then busy, not down.
        """
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while True:
            try:
                connection = self._checked_connection(conn_params)
            except PoolTimeout:
                if time.monotonic() > min(deadline, self._last_given + 2):
                    raise
            else:
                DatabaseWrapper._last_given = time.monotonic()
                return connection

    def _close(self) -> None:
        if self.connection is not None:
            _returned_at[self.connection] = time.monotonic()
        super()._close()  # type: ignore[misc]

    def _checked_connection(self, conn_params: Any) -> Any:
        """Get a connection that works.

        A restart breaks all of the pool's connections. The stock check sleeps after each, and times out.
        """
        connection = super().get_new_connection(conn_params)
        if not self.pool or time.monotonic() - _returned_at.get(connection, 0) < TRUSTED_SECONDS:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            self.pool.putconn(connection)
            self.pool.check()
            return super().get_new_connection(conn_params)
        return connection
