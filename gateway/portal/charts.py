"""The geometry of the charts, in percent of their boxes, so that their text keeps its size on any screen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from jobs.usage.gpu_hours import Day
from jobs.usage.measurements import JobUsage
from jobs.usage.usage_report import Report, Row

MOST_COLUMNS = 60


@dataclass(frozen=True)
class Column:
    start: date
    jobs: int
    gpu_hours: float
    x: float
    y: float
    height: float


@dataclass(frozen=True)
class Chart:
    unit: str
    top: float
    middle: float
    width: float
    columns: list[Column]


def usage_chart(days: Sequence[Day], today: date) -> Chart:
    """Lay out GPU hours by day, or by week once the days no longer fit. The last column ends today."""
    span = (today - days[0].date).days + 1 if days else 1
    step = 1 if span <= MOST_COLUMNS else 7
    count = min(MOST_COLUMNS, max(30, math.ceil(span / step)))
    first = today - timedelta(days=count * step - 1)
    groups: list[list[Day]] = [[] for _ in range(count)]
    for day in days:
        if day.date >= first:  # a cluster's clock may be ahead of ours
            groups[min(count - 1, (day.date - first).days // step)].append(day)
    sums = [
        Day(first + timedelta(days=index * step), sum(day.jobs for day in group), sum(day.gpu_hours for day in group))
        for index, group in enumerate(groups)
    ]
    return _column_chart("day" if step == 1 else "week", sums)


def month_chart(report: Report) -> Chart:
    """Lay out a report's GPU hours by month, or its last months if all do not fit."""
    months = (report.last.replace(day=1) - relativedelta(months=back) for back in reversed(range(MOST_COLUMNS)))
    rows = {month: report.months.get(month, Row({})) for month in months if month >= report.first.replace(day=1)}
    return _column_chart("month", [Day(month, row.jobs, row.gpu_hours) for month, row in rows.items()])


def _column_chart(unit: str, periods: Sequence[Day]) -> Chart:
    top = _round_above(max(each.gpu_hours for each in periods))
    slot = 100 / len(periods)
    columns = []
    for index, each in enumerate(periods):
        height = max(1, 100 * each.gpu_hours / top) if each.jobs or each.gpu_hours else 0
        columns.append(Column(each.date, each.jobs, each.gpu_hours, (index + 0.12) * slot, 100 - height, height))
    return Chart(unit, top, top / 2, slot * 0.76, columns)


@dataclass(frozen=True)
class Plot:
    """One figure of a job over its time. The top is what it asked for, unless it used more."""

    title: str
    top: str
    outline: str  # an SVG path
    gaps: list[tuple[float, float]]  # the left edge and width of each point that was not measured
    limit_y: float | None  # of what it asked for, if it used more


def job_plots(usage: JobUsage, *, cpus: int | None, memory_mib: int | None) -> list[Plot]:
    """Lay out a job's measurements, with a step for each point and a gap where nothing was measured."""
    figures: list[tuple[str, str, float | None, Callable[[float], str]]] = [
        ("GPU use", "gpu_percent", 100, "{:.0f}%".format),
        ("GPU memory", "gpu_memory_mib", usage.gpu_memory_mib, _gigabytes),
        ("CPUs busy", "cpus_busy", cpus, "{:.3g}".format),
        ("Main memory", "memory_mib", memory_mib, _gigabytes),
    ]
    edges = [0, *(100 * point.seconds / usage.points[-1].seconds for point in usage.points)]
    plots = []
    for title, name, asked, words in figures:
        values = [getattr(point, name) for point in usage.points]
        if len(values) < 2 or all(value is None for value in values):
            continue
        top = max(asked or 1, *(value or 0 for value in values))
        outline = ""
        gaps = []
        for (left, right), (before, value) in zip(pairwise(edges), pairwise([None, *values]), strict=True):
            if value is None:
                outline += "" if before is None else "V100"
                gaps.append((left, right - left))
            else:
                if before is None:
                    outline += f"M{left:.2f} 100"
                outline += f"V{100 - 100 * value / top:.1f}H{right:.2f}"
        outline += "" if values[-1] is None else "V100"
        plots.append(Plot(title, words(top), outline, gaps, 100 - 100 * asked / top if asked and asked < top else None))
    return plots


def _gigabytes(mib: float) -> str:
    return f"{round(mib / 1024, 1):g}G" if mib >= 1024 else f"{mib:.0f}M"


def _round_above(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(factor * power for factor in (1, 2, 4, 6, 8, 10) if factor * power >= value)
