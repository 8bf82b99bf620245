"""Hands files, arrays and data frames to the reader of logs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, cast, get_args

import numpy as np

from ._native import is_time_title

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame"
Column: TypeAlias = tuple[str, bytes | list[str]]
Content: TypeAlias = tuple[str, bytes | None] | list[Column]
Start: TypeAlias = Literal["model", "first_row", "fitted"]


@dataclass(frozen=True)
class Log:
    """A file, a dict of arrays or a data frame, with what holds for it alone."""

    data: Data
    _: KW_ONLY
    params: Mapping[str, Any] = field(default_factory=dict)
    """Parameters, a signal's `NAME.offset`, or values of the start such as `start:pin.position`. A fit keeps them."""
    start: Start | None = None
    """With "first_row", it begins with the pose and the pressures that it has measured there."""
    weight: float = 1.0
    """How much it counts in a fit."""
    estimate: str | Sequence[str] = ()
    """The parameters that a fit finds for this log alone."""
    name: str | None = None
    """What messages and tables call it, unless it is a file."""

    def __post_init__(self) -> None:
        if self.start not in (None, *get_args(Start)):
            raise ValueError(f"a log's start must be one of {get_args(Start)}, not {self.start!r}")


AnyLog: TypeAlias = "Data | Log"


class Source(NamedTuple):
    """A log as the reader takes it."""

    content: Content
    name: str | None = None
    params: Sequence[tuple[str, float]] = ()
    start: str | None = None
    weight: float = 1.0
    estimate: Sequence[str] = ()


def wrapped(log: AnyLog) -> Log:
    return log if isinstance(log, Log) else Log(log)


def listed(logs: AnyLog | Sequence[AnyLog]) -> list[Log]:
    """Each has a name of its own, and a folder stands for the CSV files in it."""
    each = []
    for log in map(wrapped, logs if isinstance(logs, list | tuple) else [cast("AnyLog", logs)]):
        if isinstance(log.data, str | os.PathLike) and Path(log.data).is_dir():
            files = sorted(it for it in Path(log.data).iterdir() if it.suffix.lower() == ".csv" and it.is_file())
            # Editors and archivers leave hidden files beside the real ones.
            if not (files := [file for file in files if not file.name.startswith((".", "~"))]):
                raise ValueError(f"`{log.data}` holds no .csv file")
            each += [replace(log, data=file) for file in files]
        else:
            each.append(log)
    names = [os.fspath(log.data) if isinstance(log.data, str | os.PathLike) else log.name for log in each]
    usual = "log {}" if len(each) > 1 else "the data"
    return [replace(log, name=name or usual.format(at)) for at, (log, name) in enumerate(zip(each, names, strict=True))]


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


def content(log: Data) -> Content:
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
    if isinstance(source.content, tuple) and Path(path := source.content[0]).is_file():
        return source._replace(content=(path, Path(path).read_bytes()))
    return source
