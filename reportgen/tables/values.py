"""Cells to numbers or categories."""

import re
from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.errors import InputError

Mark = Literal["point", "comma"]

NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?", ".", "inf", "-inf", "\\n"}
FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
# Digits, plain or grouped in threes or the Indian way; then a fraction and an exponent. G and D stand for the marks.
NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:(?:[G ']\d{3})+|(?:G\d\d)+G\d{3}))(?:D\d*)?|D\d+)(?:e[+-]?\d+)?"
SPELLINGS: dict[Mark, str] = {
    "point": NUMBER.replace("G", ",").replace("D", r"\."),
    "comma": NUMBER.replace("G", r"\.").replace("D", ","),
}
SAMPLED_ROWS = 2000


def _tidy(texts: pd.Series) -> pd.Series:
    """Without what spreadsheets put around a number."""
    texts = texts.astype("string[pyarrow]").str.normalize("NFKC").str.strip().str.lower()
    for pattern, plain in (
        ("−", "-"),
        ("’", "'"),
        (" ?[$€£¥%] ?", ""),
        (r"^\(([\d.,' ]+)\)$", r"-\1"),
        (r"^([\d.,' ]+)-$", r"-\1"),
    ):
        texts = texts.str.replace(pattern, plain, regex=True)
    return texts


def one_spelling(column: pd.Series) -> pd.Series:
    """Labels that differ only in case, spacing or a final full stop all take their commonest spelling."""
    spellings = column.value_counts().index.to_series()
    keys = spellings.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True).str.rstrip(".")
    return column.map(spellings.groupby(keys).transform("first"))


def decimal_mark(used: pd.DataFrame, whole: pd.DataFrame, separator: str) -> Mark:
    """The mark that the used columns' numbers prove or, failing that, the other columns'."""
    doubtful = None
    for frame in (used, whole.head(SAMPLED_ROWS)):
        proof: dict[Mark, str] = {}
        for name, column in frame.select_dtypes(["string", "object"]).items():
            texts = _tidy(pd.Series(column.dropna().unique()))
            texts = texts[texts.str.contains("[.,]")]
            fits = {mark: texts.str.fullmatch(spelling) for mark, spelling in SPELLINGS.items()}
            either = fits["point"] & fits["comma"]
            for mark, fitting in fits.items():
                if (only := texts[fitting & ~either]).size:
                    proof[mark] = f"{only.iloc[0]} in {name!r}"
            if frame is used and (both := texts[either]).size:
                doubtful = (name, both.iloc[0])
        if len(proof) == 1:
            return next(iter(proof))
        if proof and frame is used:
            raise InputError(f"The table mixes decimal marks: {' and '.join(proof.values())}. Use one throughout.")
    if doubtful and not (separator == "," and "." in doubtful[1]):
        raise InputError(
            f"{doubtful[1]} in column {doubtful[0]!r} could be a fraction or a number in the thousands. "
            "Give --decimal point or --decimal comma."
        )
    return "point"


def parse_values(column: pd.Series, mark: Mark, missing: Collection[str]) -> pd.Series:
    """Floats if most cells are numbers, else categories. In a column of words, "None" is a word."""
    sentinels = pd.to_numeric(
        pd.Series([value.replace(",", ".") for value in missing], dtype=object), errors="coerce"
    ).dropna()
    if column.dtype.kind in "fiub":
        numbers = column.astype("float64")
        return numbers.mask(
            numbers.isin(sentinels.astype(column.dtype if column.dtype == "float32" else float)) | np.isinf(numbers)
        )

    codes, distinct = pd.factorize(column.astype("string[pyarrow]").fillna("").str.strip())
    texts, counts = pd.Series(distinct), np.bincount(codes)
    declared = texts.str.lower().isin(["", *(value.lower() for value in missing)])
    tidy = _tidy(texts)
    absent = declared | tidy.isin(NO_NUMBER)
    if tidy[~absent].isin(FLAGS).all():
        tidy = tidy.replace(FLAGS)
    numeric = (tidy.str.fullmatch(SPELLINGS[mark]) & ~absent).to_numpy(bool)
    words = ~numeric & ~absent.to_numpy(bool)
    if counts[words].sum() > counts[numeric].sum():
        return one_spelling(texts.mask(declared).take(codes)).astype("category").set_axis(column.index)
    if words.any():
        first = int(words[codes].argmax())
        raise InputError(
            f"Column {column.name!r} holds numbers, but row {column.index[first] + 1} has "
            f"{texts[codes[first]][:40]!r}. Correct it or, if it marks a gap, name it with --missing."
        )
    plain = tidy.where(numeric).str.replace(f"[{re.escape(',' if mark == 'point' else '.')} ']", "", regex=True)
    parsed = plain.str.replace(",", ".").astype("Float64").astype("float64")
    return pd.Series(parsed.mask(parsed.isin(sentinels) | np.isinf(parsed)).to_numpy()[codes], column.index)
