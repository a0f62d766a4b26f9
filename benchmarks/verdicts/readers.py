"""Readers for the tables. Each returns rows with `time`, the target `y`, its inputs and, in a panel, `series`.

Readers turn sentinels and impossible readings into NaN, fill nothing, and derive inputs from earlier rows only.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.tseries.holiday import USFederalHolidayCalendar

type Reader = Callable[[Path], pd.DataFrame]


def quarters(text: pd.Series) -> pd.DatetimeIndex:
    return pd.PeriodIndex(text.str.replace(" ", ""), freq="Q").to_timestamp()


def months(text: pd.Series) -> pd.Series:
    return pd.to_datetime(text, format="%Y %b")


def weeks(text: pd.Series) -> pd.Series:
    return pd.to_datetime(text + " 1", format="%G W%V %u")


def counted(start: str, frequency: str) -> Callable[[pd.Series], pd.DatetimeIndex]:
    """Dates for consecutive rows, as in R's time series."""
    return lambda column: pd.date_range(start, periods=len(column), freq=frequency)


def tidy(time: str, y: str, *keys: str, dates: Callable = pd.to_datetime, only: str = "", **inputs: str) -> Reader:
    """A reader for a file with a row for each time and series. `keys` name the series, and `only` is a query."""

    def read(path: Path) -> pd.DataFrame:
        rows = pd.read_csv(path)
        rows = rows.assign(time=dates(rows[time]), y=rows[y], **{name: rows[old] for name, old in inputs.items()})
        rows = rows.assign(series=rows[list(keys)].agg(" / ".join, axis=1)) if keys else rows
        return rows.query(only) if only else rows

    return read


def _log_over_usual(values: pd.Series, steps: int) -> pd.Series:
    logs = np.log1p(values)
    return logs - logs.shift().rolling(steps, min_periods=1).mean()


def _prices(rows: pd.DataFrame) -> pd.DataFrame:
    swing = 100 * np.log(rows.high / rows.low)
    return rows.assign(y=rows.close, swing=swing, turnover=_log_over_usual(rows.volume, 26))


def _long(rows: pd.DataFrame, time: pd.Series | pd.Index, columns: list[str]) -> pd.DataFrame:
    return rows[columns].assign(time=time).melt("time", var_name="series", value_name="y")


def _monthly_counts(dates: pd.Series, places: pd.Series) -> pd.DataFrame:
    """Events by month and place, without the last month, which is incomplete."""
    counts = pd.crosstab(pd.to_datetime(dates).dt.to_period("M").dt.to_timestamp(), places.rename(None))
    counts = counts.asfreq("MS", fill_value=0).iloc[:-1]
    return _long(counts, counts.index, list(counts.columns))


def bike(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    time = pd.to_datetime(rows.dteday) + pd.to_timedelta(rows.hr, unit="h")
    return rows.assign(time=time, y=rows.cnt, temperature=47 * rows.temp - 8, humidity=100 * rows.hum)


def seoul(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, encoding="cp1252")
    return rows.assign(
        time=pd.to_datetime(rows.Date, dayfirst=True) + pd.to_timedelta(rows.Hour, unit="h"),
        y=rows["Rented Bike Count"],
        temperature=rows.iloc[:, 3],
        humidity=rows["Humidity(%)"],
        holiday=rows.Holiday == "Holiday",
        closed=rows["Functioning Day"] == "No",
    )


def metro(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, keep_default_na=False).drop_duplicates("date_time")
    time = pd.to_datetime(rows.date_time)
    holiday = (rows.holiday != "None").groupby(time.dt.date).transform("any")  # only midnight's row is marked
    rows = rows.assign(time=time, y=rows.traffic_volume, temperature=rows.temp.where(rows.temp > 0) - 273.15)
    return rows.assign(holiday=holiday)[time >= "2016"]  # earlier years have long gaps


def nyc(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    time = pd.to_datetime(rows.time_hour).dt.tz_localize(None)
    wind = rows.wind_speed.where(rows.wind_speed < 200)
    return rows.assign(time=time, series=rows.origin, y=rows.temp, wind=wind, humidity=rows.humid)


def air_quality(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, sep=";", decimal=",").dropna(subset="Date").replace(-200, np.nan)
    time = pd.to_datetime(rows.Date + rows.Time, format="%d/%m/%Y%H.%M.%S")
    return rows.assign(time=time, y=rows["C6H6(GT)"], temperature=rows["T"], humidity=rows.RH)


def transformer(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return rows.assign(time=pd.to_datetime(rows.date), y=rows.OT, high_load=rows.HUFL, low_load=rows.LUFL)


def household(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, sep=";")
    return rows.assign(time=pd.to_datetime(rows.Date + " " + rows.Time), y=rows.Global_active_power, volts=rows.Voltage)


def victoria(path: Path) -> pd.DataFrame:
    days = pd.read_csv(path).groupby("Date")
    rows = days.agg(y=("Demand", "mean"), temperature=("Temperature", "max"), holiday=("Holiday", "any"))
    return rows.assign(time=pd.to_datetime(rows.index))


def beijing(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    days = rows.groupby(pd.to_datetime(rows[["year", "month", "day"]]).rename("time"))
    means = days.agg(y=("pm2.5", "mean"), temperature=("TEMP", "mean"), wind=("Iws", "last"), dew=("DEWP", "last"))
    return means.assign(y=means.y.where(days["pm2.5"].count() >= 12), wind=np.log1p(means.wind)).reset_index()


def bitcoin(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, parse_dates=["date"]).rename(columns={"date": "time"})
    return _prices(rows[rows.time >= "2014"])  # no volume before


def rain(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path).replace(-999, np.nan)
    time = pd.to_datetime((1000 * rows.YEAR + rows.DOY).astype(str), format="%Y%j")
    return rows.assign(time=time, y=rows.PRECTOTCORR, temperature=rows.T2M, humidity=rows.RH2M)


def apple(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path).rename(columns=str.lower)
    weekly = rows.set_index(pd.to_datetime(rows.date.str[:10]).rename("time")).resample("W-FRI")
    return _prices(weekly.agg({"close": "last", "high": "max", "low": "min", "volume": "mean"})["2000":].reset_index())


def trains(path: Path) -> pd.DataFrame:
    raw = pd.read_csv(path, sep=";", encoding="utf-8-sig")
    rows = pd.DataFrame({"time": pd.to_datetime(raw.Date), "series": raw.iloc[:, 2] + " - " + raw.iloc[:, 3]})
    rows = rows.assign(y=raw["Nombre de trains en retard à l'arrivée"], planned=raw["Nombre de circulations prévues"])
    rows = rows.assign(long_delays=raw["Nombre trains en retard > 15min"]).sort_values("time")
    return rows.assign(planned=rows.groupby("series").planned.transform(_log_over_usual, 12).clip(-2, 2))


def tourism(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return rows.assign(time=pd.to_datetime(rows.date_time), series=rows.Region + " / " + rows.Purpose, y=rows.Trips)


def m4(path: Path) -> pd.DataFrame:
    rows = pd.read_parquet(path).rename(columns={"series_id": "series", "timestamp": "time", "value": "y"})
    return rows[rows.groupby("series").time.transform("min") == "2015-07-01 12:00"]  # the 119 that share their dates


def turbine(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return rows.assign(time=pd.to_datetime(rows.datetime), y=rows.NOX, temperature=rows.AT, output=rows.TEY)


def buildings(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return _long(rows, pd.to_datetime(rows.timestamp), ["building_1", "building_2"])


def ozone(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return rows.assign(time=pd.to_datetime(rows.datetime), y=rows.o3, wind=rows["veloc."])


def madrid(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    long = _long(rows, pd.to_datetime(rows.date), ["metro", "bus", "road", "train"])
    fixed = ["01-01", "01-06", "05-01", "05-02", "05-15", "08-15", "10-12", "11-01", "12-06", "12-08", "12-25"]
    easter = pd.to_datetime(["2023-04-06", "2023-04-07", "2024-03-28", "2024-03-29"])
    return long.assign(holiday=long.time.dt.strftime("%m-%d").isin(fixed) | long.time.isin(easter))


def flights(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, encoding="utf-8-sig")
    return rows.assign(time=pd.to_datetime(rows.Date, dayfirst=True), y=rows["Number of flights"])


def wikipedia(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return rows.assign(time=pd.to_datetime(rows.date), y=np.exp(rows.y).round())  # published as logarithms


def website(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, encoding="utf-8-sig")
    return rows.assign(time=pd.to_datetime(rows.date, format="%d/%m/%y"), y=rows.users)


def bird_strikes(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return _monthly_counts(rows["Flight Date"], rows["Airport Name"])


def fuel(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    total = rows.drop(columns="Fecha").sum(axis=1)
    return rows.assign(time=pd.to_datetime(rows.Fecha), y=total, diesel=rows.Gasoleos)


def hourly_totals(path: Path) -> pd.DataFrame:
    """A file of the Numenta Anomaly Benchmark, summed over each complete hour."""
    hours = pd.read_csv(path, index_col="timestamp", parse_dates=True).value.rename_axis("time").resample("h")
    return hours.sum()[hours.count() == hours.count().median()].reset_index(name="y")


def pedestrians(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path).drop_duplicates(["Sensor", "Date", "Time"])  # an hour repeats as summer time ends
    time = pd.to_datetime(rows.Date) + pd.to_timedelta(rows.Time, unit="h")
    return rows.assign(time=time, series=rows.Sensor, y=rows.Count)


def europe(path: Path) -> pd.DataFrame:
    rows, countries = pd.read_csv(path), ["spain", "portugal", "france", "italy", "germany"]
    long = _long(rows, pd.to_datetime(rows.datetime), countries)
    return long.assign(holiday=np.concatenate([rows[f"holiday_{country}"] for country in countries]))


def wind_power(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path).query("source == 'wind'")
    return pd.DataFrame({"time": pd.to_datetime(rows.date_time).dt.tz_localize(None), "y": rows.series})


def births(path: Path) -> pd.DataFrame:
    rows = tidy("date", "births")(path)
    return rows.assign(holiday=rows.time.isin(USFederalHolidayCalendar().holidays()))


def swiss_air(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    sites = rows.drop(columns=["rownames", "date"]).add_prefix("site_")
    return _long(sites, pd.to_datetime(rows.date), list(sites.columns))


def hotel(path: Path) -> pd.DataFrame:
    days = pd.read_csv(path, parse_dates=["arrival_date"]).resample("D", on="arrival_date").avg_price_per_room
    return days.agg(y="size", price="mean").rename_axis("time").reset_index()


def dengue(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    time = weeks(rows.Year.astype(str) + " W" + rows.Week.astype(str))
    return rows.assign(time=time, y=rows.Cases, temperature=rows.TEM, rain=rows.PP)


def murders(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return _monthly_counts(rows.date, rows.borough)


def homes(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    time = pd.to_datetime(rows[["year", "month"]].assign(day=1))
    return rows.assign(time=time, series=rows.city, y=rows.sales, price=rows["median"] / 1000)
