"""Parse cells as numbers or categories."""

import re
from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.data import limits
from reportgen.errors import InputError

Mark = Literal["point", "comma"]

NO_NUMBER = {"", "na", "n/a", "#n/a", "n/e", "nan", "null", "none", "-", "--", "–", "—", "?", ".", "inf", "-inf", "\\n"}
BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
# Digits, plain or grouped in threes or the Indian way; then a fraction and an exponent. G and D stand for the marks.
NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:(?:[G ']\d{3})+|(?:G\d\d)+G\d{3}))(?:D\d*)?|D\d+)(?:e[+-]?\d+)?"
SPELLINGS: dict[Mark, str] = {
    "point": NUMBER.replace("G", ",").replace("D", r"\."),
    "comma": NUMBER.replace("G", r"\.").replace("D", ","),
}
CURRENCIES = "$€£¥"
SAMPLED_ROWS = 2000
MOST_NUMBERED_LABELS = 24
LONGEST_CATEGORY = 400  # with its column's name, it names an input


def _tidy(texts: pd.Series) -> pd.Series:
    """Remove what spreadsheets put around a number."""
    texts = texts.astype("string[pyarrow]").str.normalize("NFKC").str.strip().str.lower()
    for pattern, plain in (
        ("−", "-"),
        ("’", "'"),
        (f"^[{CURRENCIES}] *[-–]$|^[-–] *[{CURRENCIES}]$", "0"),  # the accountant's zero
        (f" ?[{CURRENCIES}%] ?", ""),
        (r"^\(([\d.,' ]+)\)$", r"-\1"),
        (r"^([\d.,' ]+)-$", r"-\1"),
    ):
        texts = texts.str.replace(pattern, plain, regex=True)
    return texts


def one_spelling(column: pd.Series) -> pd.Series:
    """Give labels that differ only in case, spacing or a final full stop their commonest spelling."""
    spellings = column.value_counts().index.to_series()
    keys = spellings.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True).str.rstrip(".")
    # Where two spellings both mix cases and one does so as no word does, as aB3 and Ab3, the case is part of an id.
    mixed = (spellings != spellings.str.lower()) & (spellings != spellings.str.upper())
    odd = spellings.str.contains(r"^[a-z]+[A-Z]|\d[A-Z]*[a-z]+[A-Z]|[a-z][A-Z]+\d|[A-Z]{2}[a-z]|[a-z][A-Z]$")
    keys = keys.mask((mixed.groupby(keys).transform("sum") > 1) & odd.groupby(keys).transform("any"), spellings)
    return column.map(spellings.groupby(keys).transform("first"))


def decimal_mark(used: pd.DataFrame, whole: pd.DataFrame, separator: str) -> Mark:
    """Return the decimal mark that the used columns' numbers prove or, failing that, the other columns'."""
    proof, doubtful = _marks_in(used, only_numeric=False)
    if len(proof) > 1:
        raise InputError(f"The table mixes decimal marks: {' and '.join(proof.values())}. Use one throughout.")
    proof = proof or _marks_in(whole.head(SAMPLED_ROWS), only_numeric=True)[0]
    if len(proof) == 1:
        return next(iter(proof))
    if doubtful and not (separator == "," and "." in doubtful[1]):
        raise InputError(
            f"{doubtful[1]} in column {doubtful[0]!r} could be a fraction or a number in the thousands. "
            "Give --decimal point or --decimal comma."
        )
    return "point"


def _marks_in(frame: pd.DataFrame, *, only_numeric: bool) -> tuple[dict[Mark, str], tuple[str, str] | None]:
    """Return an example that proves each decimal mark, and the column and text of a number that fits both."""
    proof: dict[Mark, str] = {}
    doubtful = None
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) != "string":
            continue
        texts = _tidy(pd.Series(column.dropna().unique()))
        if only_numeric and texts.str.fullmatch(r"[\d.,' +e-]+").sum() <= max(len(texts) / 2, 2):
            continue  # a stray "1,2" in a note proves nothing
        texts = texts[texts.str.contains("[.,]")]
        fits = {mark: texts.str.fullmatch(spelling) for mark, spelling in SPELLINGS.items()}
        either = fits["point"] & fits["comma"]
        for mark, fitting in fits.items():
            if (only := texts[fitting & ~either]).size:
                proof[mark] = f"{only.iloc[0]} in {name!r}"
        if either.any():
            doubtful = (name, texts[either].iloc[0])
    return proof, doubtful


def parse_values(column: pd.Series, mark: Mark, missing: Collection[str]) -> pd.Series:
    """Parse a column as floats if most cells are numbers, and else as categories."""
    numbers = column.astype("float64") if column.dtype.kind in "fiub" else _parse_numbers(column, mark, missing)
    if numbers is None:
        return parse_categories(column, missing)
    sentinels = _sentinels(missing)
    if getattr(column.dtype, "numpy_dtype", column.dtype) == "float32":
        sentinels = sentinels.astype("float32")
    if numbers.isna().mean() > 0.5 and numbers.nunique() == 1:
        raise InputError(
            f"Column {column.name!r} is mostly empty and has one value, so filling its gaps would make it constant. "
            "Write 0 in the empty cells, or name it with --category."
        )
    numbers = numbers.mask(numbers.isin(sentinels.astype("float64")) | np.isinf(numbers))
    if (huge := numbers.abs() > limits.REAL_VALUE).any():
        raise InputError(
            f"Column {column.name!r} has {numbers[huge].iloc[0]:} in row {huge.idxmax() + 1}, too large to compute "
            "with. Name it with --missing if it marks a gap, or choose another unit."
        )
    return numbers


def parse_categories(column: pd.Series, missing: Collection[str]) -> pd.Series:
    """Parse a column of words. "None" is a word, and so is emptiness where it is the rule, as for holidays."""
    texts = stripped(column)
    if 0.5 < (texts == "").mean() < 1:
        texts = texts.replace("", "(empty)")
    if (long := texts.str.len() > LONGEST_CATEGORY).any():
        raise InputError(
            f"Row {long.idxmax() + 1} of {column.name!r} has over {LONGEST_CATEGORY} characters, too many for a "
            "category. Shorten it, or leave the column out."
        )
    return one_spelling(texts.mask(_declared(texts, missing))).astype("category")


def stripped(column: pd.Series) -> pd.Series:
    """Return the cells as text without surrounding space. A gap becomes empty."""
    return column.astype("string[pyarrow]").fillna("").str.strip()


def _declared(texts: pd.Series, missing: Collection[str]) -> pd.Series:
    return texts.str.lower().isin(["", *(value.lower() for value in missing)])


def _parse_numbers(column: pd.Series, mark: Mark, missing: Collection[str]) -> pd.Series | None:
    """Parse a column as floats, or return None if it is one of words."""
    if mark == "comma" and not pd.api.types.is_string_dtype(column):  # a typed number has no mark of its own
        column = column.astype(object).map(
            lambda cell: cell if isinstance(cell, str) else str(cell).replace(".", ","), "ignore"
        )
    codes, distinct = pd.factorize(stripped(column))
    texts = pd.Series(distinct)
    counts = np.bincount(codes)
    tidy = _tidy(texts)
    absent = _declared(texts, missing) | tidy.isin(NO_NUMBER)
    if tidy[~absent].isin(BOOLEANS).all():
        tidy = tidy.replace(BOOLEANS)
    numeric = (tidy.str.fullmatch(SPELLINGS[mark]) & ~absent).to_numpy(bool)
    words = ~numeric & ~absent.to_numpy(bool)
    # Many distinct values that start like numbers are measurements, whatever else the column holds.
    if counts[words].sum() > counts[numeric].sum() and tidy.str.match(r"[<>+-]?\d").sum() <= MOST_NUMBERED_LABELS:
        return None
    if words.any():
        first = int(words[codes].argmax())
        raise InputError(
            f"Column {column.name!r} holds numbers, but row {column.index[first] + 1} has "
            f"{texts[codes[first]][:40]!r}. Correct it, or name it with --missing if it marks a gap. An input whose "
            "values are codes can be named with --category."
        )
    plain = tidy.where(numeric).str.replace(f"[{re.escape(',' if mark == 'point' else '.')} ']", "", regex=True)
    numbers = plain.str.replace(",", ".").astype("Float64").astype("float64")
    _refuse_mixed_units(texts[numeric & (numbers != 0) & ~numbers.isin(_sentinels(missing))], column.name)
    return pd.Series(numbers.to_numpy()[codes], column.index)


def _sentinels(missing: Collection[str]) -> pd.Series:
    return pd.to_numeric(pd.Series([text.replace(",", ".") for text in missing], dtype=object), errors="coerce")


def _refuse_mixed_units(texts: pd.Series, name: object) -> None:
    """Refuse differing signs, which are all dropped. A cell may leave out a currency's sign, but not a percent's."""
    signs = texts.str.normalize("NFKC").str.replace(f"[^{CURRENCIES}%]", "", regex=True)
    if not (signs == "%").any():
        signs = signs[signs != ""]
    if len(kinds := signs.drop_duplicates()) > 1:
        first, second = texts[kinds.index[:2]]
        raise InputError(
            f"Column {name!r} mixes numbers such as {first!r} and {second!r}, which are in different units. "
            "Write them all one way."
        )
