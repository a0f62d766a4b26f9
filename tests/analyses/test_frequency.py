"""The length of a step, and date arithmetic with it."""

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.data.frequency import Frequency, day_of_year, hour_of, local_times, month_of, season_length, weekday_of


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("15min", "15min"),
        (" 2 Hours ", "2h"),
        ("hr", "1h"),
        ("30s", "30s"),
        ("5 secs", "5s"),
        ("D", "1d"),
        ("2weeks", "2w"),
        ("3 months", "3mo"),
        ("year", "1y"),
    ],
)
def test_a_frequency_survives_as_text_and_as_seconds(text, written):
    frequency = Frequency.parse(text)
    assert str(frequency) == written
    assert Frequency.parse(written) == Frequency.from_seconds(frequency.seconds) == frequency


@pytest.mark.parametrize("text", ["", "15", "0h", "-1h", "1.5h", "1m", "5ms", "1h30min", "fortnight"])
def test_an_unclear_frequency_is_refused(text):
    with pytest.raises(InputError, match="such as '15min'"):
        Frequency.parse(text)


@pytest.mark.parametrize(
    ("text", "start", "steps", "zone", "end"),
    [
        ("15min", "2030-01-01T00:00", -1, None, "2029-12-31T23:45"),
        ("2w", "2030-01-01", 2, None, "2030-01-29"),
        ("1mo", "2030-01-31", 1, None, "2030-02-28"),
        ("1mo", "2030-01-31", 2, None, "2030-03-31"),
        ("3mo", "2030-01-01", -1, None, "2029-10-01"),
        ("1y", "2028-02-29", 1, None, "2029-02-28"),
        # With a zone, the start is UTC. Paris skips 02:00 on 31 March 2030, and has it twice on 27 October.
        ("1h", "2030-03-31T00:00", 1, "Europe/Paris", "2030-03-31T03:00"),
        ("1h", "2030-10-27T00:00", 1, "Europe/Paris", "2030-10-27T02:00"),
        ("1d", "2030-03-30T11:00", 1, "Europe/Paris", "2030-03-31T12:00"),
        ("1mo", "2030-02-28T23:00", 1, "Europe/Paris", "2030-04-01T00:00"),
    ],
)
def test_steps_follow_the_calendar_and_the_clock(text, start, steps, zone, end):
    assert Frequency.parse(text).advance(np.array([start], "M8[s]"), steps, zone)[0] == np.datetime64(end)


def test_times_that_are_numbers_have_no_zone():
    assert local_times(np.array([3, 4]), "Europe/Paris").tolist() == [3, 4]


def test_the_season_is_the_next_longer_cycle():
    seasons = {"15min": 96, "1h": 24, "1d": 7, "1w": 52, "1mo": 12, "3mo": 4, "1y": None}
    assert {text: season_length(Frequency.parse(text).seconds) for text in seasons} == seasons


def test_calendar_fields_agree_with_pandas_on_both_sides_of_1970():
    times = np.random.default_rng(0).integers(-2 * 10**9, 4 * 10**9, 500).astype("M8[s]")
    index = pd.DatetimeIndex(times)
    np.testing.assert_array_equal(
        [field(times) for field in (hour_of, weekday_of, month_of, day_of_year)],
        [index.hour, index.day_of_week, index.month - 1, index.day_of_year - 1],
    )
