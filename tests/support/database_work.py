"""Counting a database's work, which unlike its time is the same on a busy machine."""

from django.db import connection, transaction


def work_of(action, tables):
    """Return SQLite's instructions, in tens, or the rows that PostgreSQL reads of the tables that match `tables`."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        action()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)
    read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname LIKE %s"
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")  # as with large tables
        before = cursor.execute(read, [tables]).fetchone()[0]
        action()
        return int(cursor.execute(read, [tables]).fetchone()[0] - before)
