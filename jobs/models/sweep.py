from django.db import models
from django.utils import timezone

STALE_SECONDS = 30


class Sweep(models.Model):
    """When a worker last looked for due work. A worker can be up and yet take no messages.

    Workers with the same secret key share a row, so normally there is one.
    """

    key_digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.at:%F %T}"

    @classmethod
    def ages_by_key(cls) -> dict[str, float]:
        """Return the seconds between each sweep and now. One that lies ahead was made by a different clock."""
        sweeps = list(cls.objects.all())
        return {sweep.key_digest: round(abs((timezone.now() - sweep.at).total_seconds()), 1) for sweep in sweeps}

    @classmethod
    def age_seconds(cls) -> float | None:
        return min(cls.ages_by_key().values(), default=None)

    @staticmethod
    def is_fresh(age_seconds: float | None) -> bool:
        return age_seconds is not None and age_seconds < STALE_SECONDS
