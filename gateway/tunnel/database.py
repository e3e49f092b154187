"""Calling Django, which blocks, from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from core.database import release_database

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_threads = ThreadPoolExecutor(4, "database")


async def query(service: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    def call() -> Result:
        try:
            return service(*args, **kwargs)
        finally:
            release_database()

    return await asyncio.get_running_loop().run_in_executor(_threads, call)
