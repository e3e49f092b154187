"""The university's time zone, whatever zone is active. The API writes its times in UTC."""

from datetime import date, datetime, time

from django.utils import timezone


def local_time(moment: datetime) -> datetime:
    return moment.astimezone(timezone.get_default_timezone())


def local_today() -> date:
    return local_time(timezone.now()).date()


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_default_timezone())
