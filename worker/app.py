"""The Celery app. A message may be lost, since the sweep finds all due work in the database again."""

from typing import Any

from celery import Celery
from celery.beat import Scheduler

from worker.heartbeat import show_life

SWEEP_SECONDS = 0.5
THREADS = 2048  # started as they are needed; a site that hangs holds 64 at most


class CalmScheduler(Scheduler):
    def adjust(self, n: float, drift: float = 0) -> float:
        """Wake on time. The stock scheduler wakes 10 ms early and spins, which takes 2% of a core."""
        return n

    def tick(self, *args: Any, **options: Any) -> Any:
        """Keep the schedule going after the clock was set back. The stock scheduler waits until it has caught up."""
        for entry in self.schedule.values():
            if entry.last_run_at and entry.last_run_at > self.app.now():
                entry.last_run_at = self.app.now()
                self.populate_heap()
        return super().tick(*args, **options)

    def apply_async(self, *args: Any, **options: Any) -> Any:
        sent = super().apply_async(*args, **options)
        show_life()
        return sent


app = Celery("jobgate", include=["worker.sweep", "worker.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    worker_pool="threads",  # they share the kept SSH connections
    worker_concurrency=THREADS,
    worker_prefetch_multiplier=0,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler=CalmScheduler,
    beat_schedule={"sweep": {"task": "sweep", "schedule": SWEEP_SECONDS, "options": {"expires": 10, "retry": False}}},
)
