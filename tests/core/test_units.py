import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.units import format_duration, format_size, parse_duration, parse_interval, parse_size, parse_version
from core.validation import LARGEST, BadValue


@pytest.mark.parametrize(
    ("text", "mib"),
    [
        ("16G", 16384),
        (" 16 gb ", 16384),
        ("16\xa0GiB", 16384),
        ("16 Gigabytes", 16384),
        ("1,5 GiB", 1536),
        (".5Gi", 512),
        ("10000M", 10000),
        ("2T", 2**21),
        ("1k", 1),
    ],
)
def test_sizes_are_read_as_people_type_them(text, mib):
    assert parse_size(text) == mib


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90m", 5400),
        ("1h30m", 5400),
        ("1 Hour, 30 min", 5400),
        ("1,5h", 5400),
        ("01:30:00", 5400),
        ("2-00:00:00", 172800),
        ("2-12", 216000),
        ("PT2H", 7200),
        ("P1DT30M", 88200),
        ("2 weeks", 1209600),
    ],
)
def test_times_are_read_as_people_type_them(text, seconds):
    assert parse_duration(text) == seconds


def test_an_interval_may_be_part_of_a_second():
    assert parse_interval("0.2s") == parse_interval("200ms") == 0.2


@pytest.mark.parametrize(
    ("given", "version"), [("6.1", "6.1"), (8.0, "8.0"), (8, "8.0"), ("61", "6.1"), ("sm_86", "8.6"), ("11", "11.0")]
)
def test_versions_are_read_in_each_spelling(given, version):
    assert parse_version(given) == version


@pytest.mark.parametrize(
    ("parse", "value", "cause"),
    [
        (parse_size, "20", "no unit"),
        (parse_size, 20, "no unit"),
        (parse_size, "1,024M", "thousands or decimals"),
        (parse_size, "-1G", "not a size"),
        (parse_size, True, "not a size"),
        (parse_size, "9999P", "too large"),
        (parse_duration, 60, "no unit"),
        (parse_duration, "1:30", "hours and minutes, or minutes and seconds"),
        (parse_duration, "0h", "zero"),
        (parse_duration, "P1M", "not a time"),
        (parse_duration, "1h30", "not a time"),
        (parse_duration, "99999w", "too long"),
    ],
)
def test_a_doubtful_value_is_refused_with_its_cause(parse, value, cause):
    with pytest.raises(BadValue, match=cause):
        parse(value)


@given(st.integers(1, LARGEST))
def test_what_is_written_reads_back(number):
    assert parse_size(format_size(number)) == parse_duration(format_duration(number)) == number
