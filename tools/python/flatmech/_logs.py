"""Hands files, arrays and data frames to the reader of logs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._native import is_time_title

if TYPE_CHECKING:
    import pandas as pd

Log: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame"
Column: TypeAlias = tuple[str, bytes | list[str]]
Source: TypeAlias = tuple[str, bytes | None] | list[Column]


def name_in(title: str) -> str:
    """A column's title without its unit."""
    return title.replace("(", "[").partition("[")[0].strip()


def _index_title(index: pd.Index[Any]) -> str:
    """The title of an index that serves as the time, with any unit that its name gives."""
    if index.name is None and index.dtype.kind in "iu":
        raise ValueError("the data frame has no column `t`, and its index only counts rows")
    name = str(index.name).strip()
    bracketed, last_word = name.removeprefix(name_in(name)), name.replace("_", " ").replace("/", " ").split()[-1:]
    titles = [name, "t" + bracketed] if bracketed else [name, *(f"t_{word}" for word in last_word), "t"]
    return next(filter(is_time_title, titles), "t")


def _column(title: str, values: Any, rows: int) -> Column:
    """Numbers become the bytes of doubles, with NaN where one is missing. A single value holds in every row."""
    if hasattr(values, "dtype") and values.dtype.kind == "M" and len(values):
        values = values - next(iter(values))
    array = np.broadcast_to(np.asarray(values), rows)
    if array.dtype.kind == "m":
        title, array = ("t" if is_time_title(title) else name_in(title)) + " [s]", array / np.timedelta64(1, "s")
    missing = np.asarray(values.isna() if hasattr(values, "isna") else np.ma.getmask(values))
    if array.dtype.kind not in "biuf":
        cells = zip(array.tolist(), np.broadcast_to(missing, array.shape), strict=True)
        return title, ["" if is_missing or cell is None else str(cell) for cell, is_missing in cells]
    return title, (np.where(missing, np.nan, array) if missing.any() else array).astype(float, copy=False).tobytes()


def source(log: Log) -> Source:
    """A file's path, or a copy of the columns. A data frame's time is a column, or else its index."""
    if isinstance(log, str | os.PathLike):
        return os.fspath(log), None
    columns: list[tuple[str, Any]] = [(str(title), values) for title, values in log.items()]
    if not isinstance(log, Mapping) and not any(is_time_title(title) for title, _ in columns):
        columns.insert(0, (_index_title(log.index), log.index))
    shapes = {title: shape for title, values in columns if (shape := np.shape(values)) not in ((), (1,))}
    if len(set(shapes.values())) > 1 or any(len(shape) > 1 for shape in shapes.values()):
        raise ValueError(f"the columns must be flat and equally long, but their shapes are {shapes}")
    (rows,) = next(iter(shapes.values()), (1,))
    return [_column(title, values, rows) for title, values in columns]


def kept(source: Source) -> Source:
    """The same log, whatever becomes of its file."""
    if isinstance(source, tuple) and Path(source[0]).is_file():
        return source[0], Path(source[0]).read_bytes()
    return source
