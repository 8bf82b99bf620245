"""Soil that a machine can dig and drive on. A place on the level is its x and z, and y is up."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import _native
from .model import Value

__all__ = ["Bin", "Bucket", "Pile", "Site", "Wheel"]


class Pile(NamedTuple):
    """A cone that stands at the friction angle."""

    center: Sequence[Value]
    height: Value


class Bin(NamedTuple):
    """An open box, with the middle of its floor and its extent along x, y and z."""

    floor: Sequence[Value]
    size: Sequence[Value]


class Bucket(NamedTuple):
    """Its profile in the x-y plane of its frame, from the cutting edge round to the top, and its width."""

    profile: Sequence[Sequence[Value]]
    width: Value


class Wheel(NamedTuple):
    """What leaves a rut, by the model's outputs for its load and its patch."""

    load: str
    patch: str
    width: Value


@dataclass(frozen=True)
class Site:
    """A rectangle of soil, and what of a machine touches it. Each simulation on it gets a soil of its own."""

    corner: Sequence[Value]
    """Its least x and z."""
    size: Sequence[Value]
    bucket: Bucket | None = None
    wheels: Sequence[Wheel] = ()
    piles: Sequence[Pile] = ()
    bins: Sequence[Bin] = ()
    height: Callable[[float, float], float] | None = None
    """The shape of the ground under the piles. By default it is level."""
    soil: Mapping[str, Value] = field(default_factory=dict)
    """Any of the site's other fields and its material's, such as `spacing`, `density` or `friction_degrees`."""

    @functools.cached_property
    def _native(self) -> _native.Site:
        return _native.Site(self, list(self.soil.items()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}
