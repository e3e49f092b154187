"""The Celery app. A message is only a nudge: the sweep finds all due work in the database."""

from typing import Any

from celery import Celery
from celery.beat import Scheduler

from worker.heartbeat import show_life

SWEEP_SECONDS = 0.5


class CalmScheduler(Scheduler):
    def adjust(self, n: float, drift: float = 0) -> float:
        """The stock one wakes 10 ms early and spins until it is time, which takes 2% of a core."""
        return n

    def tick(self, *args: Any, **options: Any) -> Any:
        """After the clock was set back, the stock one waits until it has caught up."""
        for entry in self.schedule.values():
            if entry.last_run_at and entry.last_run_at > self.app.now():
                entry.last_run_at = self.app.now()
                self.populate_heap()
        return super().tick(*args, **options)

    def apply_async(self, *args: Any, **options: Any) -> Any:
        sent = super().apply_async(*args, **options)
        show_life()
        return sent


app = Celery("jobgate", include=["worker.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    # Threads share the kept SSH connections. Each site has threads of its own, so one that hangs delays no other.
    worker_pool="threads",
    worker_concurrency=100,
    worker_prefetch_multiplier=0,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler=CalmScheduler,
    beat_schedule={"beat": {"task": "beat", "schedule": SWEEP_SECONDS, "options": {"expires": 10, "retry": False}}},
)
