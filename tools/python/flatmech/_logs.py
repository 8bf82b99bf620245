"""Hands arrays and data frames to the reader that the command line has for logs."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Log: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame"

TIME_NAMES = {"t", "time", "timestamp", "timestamps", "datetime", "date_time"}


def name_in(title: str) -> str:
    """A column's title without its unit."""
    return title.replace("(", "[").partition("[")[0].strip()


def columns_of(log: Mapping[str, Any] | pd.DataFrame) -> dict[str, Any]:
    """A data frame's time is a column, or else its index."""
    columns = {str(title): values for title, values in log.items()}
    if not isinstance(log, Mapping) and not has_time(columns):
        if log.index.name is None and log.index.dtype.kind in "iu":
            raise ValueError("the data frame has no column `t`, and its index only counts rows")
        title = str(log.index.name)
        columns = {title if name_in(title).lower() in TIME_NAMES else "t": log.index, **columns}
    return columns


def has_time(columns: Mapping[str, Any]) -> bool:
    return any(name_in(title).lower() in TIME_NAMES for title in columns)


def _cells(values: Any) -> NDArray[Any]:
    is_date = hasattr(values, "dtype") and values.dtype.kind == "M"
    array = np.asarray(values - next(iter(values)) if is_date else values)
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    return array.astype(float) if array.dtype.kind in "biuf" else array


def source(log: Log) -> tuple[str, bytes | None]:
    """A file's path, or a name and the text of a CSV file, whose numbers read back exactly."""
    if isinstance(log, str | os.PathLike):
        return os.fspath(log), None
    columns = {title: np.atleast_1d(_cells(values)) for title, values in columns_of(log).items()}
    shapes = {title: array.shape for title, array in columns.items() if array.shape != (1,)}
    if len(set(shapes.values())) > 1 or any(len(shape) > 1 for shape in shapes.values()):
        raise ValueError(f"the columns must be flat and equally long, but their shapes are {shapes}")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(array.tolist() for array in np.broadcast_arrays(*columns.values())), strict=True))
    return "the data", text.getvalue().encode()
