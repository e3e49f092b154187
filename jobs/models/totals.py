from django.db import models

from accounts.models import Account, User


class Total(models.Model):
    """Sums over ended jobs: see `jobs.usage.rollup`. A day is counted from 1970, in UTC."""

    count = models.BigIntegerField()
    used = models.BigIntegerField(help_text="GPU seconds.")

    class Meta:
        abstract = True


class UserTotal(Total):
    account = models.ForeignKey(Account, models.PROTECT, related_name="totals", db_index=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(max_length=20)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "owner", "state"], name="one_total_for_each_person")]

    def __str__(self) -> str:
        return f"{self.count} {self.state}"


class DayTotal(Total):
    account = models.ForeignKey(Account, models.PROTECT, related_name="+", db_index=False)
    day = models.IntegerField(help_text="On which the jobs ended.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "day"], name="one_total_for_each_day")]

    def __str__(self) -> str:
        return f"{self.count} on day {self.day}"


class SizeTotal(Total):
    span = models.IntegerField(help_text="Days. Each job is in one row of each span.")
    day = models.IntegerField(help_text="The first of those on which the jobs were sent.")
    account = models.ForeignKey(Account, models.PROTECT, related_name="+", db_index=False)
    gpus = models.IntegerField()
    model = models.TextField(blank=True)
    memory = models.BigIntegerField(help_text="MiB, or 0 if it is not stated.")
    measured = models.BigIntegerField()
    idle = models.BigIntegerField()
    started = models.BigIntegerField()
    waited = models.FloatField()
    longest = models.FloatField(help_text="Of the waits.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["span", "day", "account", "gpus", "model", "memory"], name="one_total_for_each_shape"
            )
        ]

    def __str__(self) -> str:
        return f"{self.count} of {self.gpus} GPUs"


class PeriodTotal(Total):
    """Use within one local day or month: see `jobs.usage.period_totals`. `count` is of the jobs that started in it."""

    WHOLE_MONTH = 0

    month = models.DateField(help_text="Its first day.")
    day = models.PositiveSmallIntegerField(help_text="Of the month, or 0 for all of it.")
    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "month", "account", "owner"], name="one_total_for_each_period")
        ]

    def __str__(self) -> str:
        return f"{self.used} GPU seconds"


class UsageBatches(models.Model):
    """One row: which batches of jobs are in `PeriodTotal`, and in which time zone its days are counted."""

    time_zone = models.CharField(max_length=100, blank=True)
    first = models.PositiveBigIntegerField(default=1)
    last = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"
