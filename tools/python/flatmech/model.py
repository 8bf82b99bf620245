"""A model, and all that can be done with it."""

from __future__ import annotations

import functools
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType, SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from . import _logs, _native
from ._logs import AnyLog, Log
from ._progress import Progress, shown
from .errors import SimulationError, UnknownName, warn
from .results import DifferentiableRun, Fit, Linearization, Optimum, Run, Sheet, Sweep, Validation, linearization

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

    from .casadi import Equations
    from .soil import Site

Value: TypeAlias = float | str
Params: TypeAlias = Mapping[str, Value | bool | Sequence[Value] | NDArray[np.float64]] | None
Solver: TypeAlias = Literal["generated", "generic"] | None

MOST_CASES = 10_000_000
OFFSET = ".offset"


class Settings(TypedDict, total=False):
    """What a call may change of the model's `solver { .. }`. With `clocked`, a run takes no strides."""

    step: Value
    tolerance: float | Literal["off"]
    damping: float
    max_iterations: int
    clocked: bool


class Variable(NamedTuple):
    """A parameter, input, output or sensor. A vector `v` is the three `v.x`, `v.y` and `v.z`."""

    name: str
    unit: str
    """The SI unit; empty for a pure number."""
    doc: str
    default: float | None


class Recipe(NamedTuple):
    """All that makes a model. Pickles hold it as a plain tuple, after the number of their format."""

    name: str
    files: tuple[tuple[str, str], ...]
    outputs: tuple[str, ...]
    solver: Solver


def load(path: str | os.PathLike[str], *, solver: Solver = None) -> Model:
    """Reads a `.mech` file, and compiles it. `solver="generic"` runs it on the slow baseline instead."""
    return Model(_native.Model.load(path), (), solver)


def parse(text: str, *, solver: Solver = None) -> Model:
    """As `load`, from a model's text. Any files that it names are relative to the working directory."""
    return Model(_native.Model.parse(text), (), solver)


def examples() -> list[str]:
    """The names of the shipped models."""
    return sorted(_native.Model.shipped_names())


def example(name: str, *, solver: Solver = None) -> Model:
    """A shipped model."""
    if (checked := _native.Model.shipped(name)) is None:
        raise UnknownName(f"there is no example `{name}`; there are {', '.join(examples())}")
    return Model(checked, (), solver)


def seconds(time: Value) -> float:
    value = _native.seconds(time) if isinstance(time, str) else float(time)
    if not 0 < value < math.inf:
        raise ValueError(f"a time must be positive and finite, not {time}")
    return value


def _optional_seconds(time: Value | None) -> float | None:
    return None if time is None else seconds(time)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _named_by(logs: AnyLog | Sequence[AnyLog]) -> list[str]:
    return [name for log in _logs.listed(logs) for name in (*(log.params or {}), *_names(log.estimate))]


class Model:
    """A checked and compiled model, from `load`, `parse` or `example`. It never changes, and it pickles.

    Each call takes `params` by name, and may change the solver's `step`, `tolerance`, `damping` and `max_iterations`.
    `progress` is True, False, or a function of the share that is done.
    """

    def __init__(self, checked: _native.Model, outputs: tuple[str, ...], solver: Solver, quiet: bool = False) -> None:
        if solver not in (None, "generated", "generic"):
            raise ValueError(f'the solver must be "generated" or "generic", not {solver!r}')
        self._checked = checked
        self._recipe = Recipe(checked.name, tuple(checked.files()), outputs, solver)
        self._described = checked.with_outputs(outputs) if outputs else checked
        self._variants: dict[tuple[Any, ...], Model] = {}
        warn([] if quiet else checked.text_warnings())

    @functools.cached_property
    def _runnable(self) -> _native.Model:
        if self._recipe.solver == "generic":
            return self._described
        try:
            return self._described.compiled()
        except RuntimeError as reason:
            if self._recipe.solver == "generated":
                raise
            warn([f"this runs on the slower generic solver, as {reason}"])
            return self._described

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_model, (1, tuple(self._recipe))

    def __repr__(self) -> str:
        return f"<flatmech.Model {self.name!r}: {self.doc.partition(chr(10))[0]}>"

    @property
    def name(self) -> str:
        return self._recipe.name

    @property
    def doc(self) -> str:
        """The model's `//!` comment."""
        return self._described.doc

    @property
    def text(self) -> str:
        """That of its main file."""
        return self._recipe.files[0][1]

    @property
    def step(self) -> float:
        """The time step, in seconds."""
        return self._described.step

    @property
    def duration(self) -> float | None:
        """The length of the model's cycle, in seconds."""
        return self._described.duration

    def _variables(self, kind: str) -> Mapping[str, Variable]:
        has_default = kind in ("parameter", "input")
        listed = self._described.variables(kind)
        return MappingProxyType({it[0]: Variable(*it[:3], it[3] if has_default else None) for it in listed})

    @functools.cached_property
    def params(self) -> Mapping[str, Variable]:
        return self._variables("parameter")

    @functools.cached_property
    def inputs(self) -> Mapping[str, Variable]:
        return self._variables("input")

    @functools.cached_property
    def outputs(self) -> Mapping[str, Variable]:
        return self._variables("output")

    @functools.cached_property
    def sensors(self) -> Mapping[str, Variable]:
        return self._variables("sensor")

    def with_statements(self, statements: str) -> Model:
        """The same model with some more statements. A `cycle`, a `fluid` or a field of `solver` replaces its own."""
        changed = Model(self._checked.with_statements(statements), self._recipe.outputs, self._recipe.solver, True)
        warn(message for message in changed._checked.text_warnings() if message not in self._checked.text_warnings())
        return changed

    def with_outputs(self, *names: str) -> Model:
        """The same model with some of its inner values, such as `valve.loss`, as further outputs."""
        return Model(self._checked, (*self._recipe.outputs, *names), self._recipe.solver, True)

    @functools.cached_property
    def tables(self) -> Mapping[str, list[str]]:
        """Each table that is a parameter, with the names that its values have among `params`."""
        return MappingProxyType(dict(self._described.tables()))

    @functools.cached_property
    def choices(self) -> Mapping[str, str]:
        """The parameters that are switches or choices, each with what it is set to."""
        return MappingProxyType(dict(self._described.choices()))

    def _variant(self, params: Params, *names: str) -> tuple[Model, Params]:
        """The model with the choices among `params`, in which each part's field that is named is a parameter; and
        the other `params`."""
        given = dict({} if params is None else params)
        chosen = {name: given.pop(name) for name in self.choices if name in given}
        settings = [(name, it if isinstance(it, str) else str(bool(it)).lower()) for name, it in chosen.items()]
        fields = sorted({name for name in (*given, *names) if "." in name and name not in self.params})
        if not settings and not fields:
            return self, params
        if (key := (*settings, *fields)) not in self._variants:
            checked, recipe = self._checked.variant(settings, fields), self._recipe
            self._variants[key] = self if checked is None else Model(checked, recipe.outputs, recipe.solver, True)
        return self._variants[key], given

    def _parts(self, given: Params) -> Iterator[tuple[str, Any]]:
        """Each number that is given, also those of a vector or a table."""
        value: Any
        for name, value in ({} if given is None else given).items():
            if np.ndim(value) == 0:
                yield name, value
                continue
            names, values = self.tables.get(name) or [f"{name}.{axis}" for axis in "xyz"], np.array(value, object).flat
            if len(names) != len(values):
                raise ValueError(f"`{name}` needs {len(names)} values, but has {len(values)}")
            yield from zip(names, values, strict=True)

    def _values(self, kind: str, given: Params, others: list[Any]) -> list[Any]:
        for name, number in self._parts(given):
            if kind != "parameter" or not name.endswith(OFFSET):
                others[self._described.index(kind, name)] = self._described.value(kind, name, number)
        return others

    def _settings(self, given: Params) -> dict[str, float]:
        """Parameters, offsets and values of a start, in SI."""
        return {name: self._described.setting(name, number) for name, number in self._parts(given)}

    def _param_values(self, given: Params) -> list[float]:
        return self._values("parameter", given, [param.default or 0.0 for param in self.params.values()])

    def _source(self, given: AnyLog) -> _logs.Source:
        log = _logs.wrapped(given)
        own = list(self._settings(log.params).items())
        return _logs.Source(_logs.content(log.data), log.name, own, log.start, log.weight, _names(log.estimate))

    def _setup(self, params: Params, settings: Settings) -> _native.Setup:
        if unknown := settings.keys() - Settings.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        tolerance = settings.get("tolerance")
        offsets = _offsets(params)
        return _native.Setup(
            self._runnable,
            self._param_values(params),
            _optional_seconds(settings.get("step")),
            math.inf if tolerance == "off" else tolerance,
            settings.get("damping"),
            settings.get("max_iterations"),
            settings.get("clocked", False),
        ).with_offsets(list(self._settings(offsets).items()))

    def _input_log(self, inputs: AnyLog | None) -> _logs.Source | None:
        if not isinstance(inputs, Mapping):
            return None if inputs is None else self._source(inputs)
        columns = {}
        for title, values in inputs.items():
            if not _native.is_time_title(title):
                name = _logs.name_in(title)
                self._described.index("input", name)
                if isinstance(values, str):
                    title, values = name, self._described.value("input", name, values)
                if np.size(values) and np.asarray(values).dtype.kind == "f" and np.isnan(values).all():
                    raise ValueError(f"the input `{name}` is NaN throughout; leave it out if it is to follow the cycle")
            columns[title] = values
        if not any(map(_native.is_time_title, columns)):
            if any(np.ndim(values) for values in columns.values()):
                raise ValueError("inputs that change need their times, as `t`")
            columns["t"] = 0.0
        return self._source(columns) if inputs else None

    def start(
        self, params: Params = None, *, site: Site | None = None, **settings: Unpack[Settings]
    ) -> _native.Simulation:
        """A simulation at its start, for your own code to step. On a `site`, it has a soil of its own."""
        self, params = self._variant(params)
        return _native.Simulation(self._setup(params, settings), self, None, site._native if site else None)

    @overload
    def run(
        self,
        params: Params = None,
        *,
        inputs: AnyLog | None = None,
        duration: Value | None = None,
        every: Value | None = None,
        differentiable: Literal[True],
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> DifferentiableRun: ...

    @overload
    def run(
        self,
        params: Params = None,
        *,
        inputs: AnyLog | None = None,
        duration: Value | None = None,
        every: Value | None = None,
        differentiable: bool = False,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Run: ...

    def run(
        self,
        params: Params = None,
        *,
        inputs: AnyLog | None = None,
        duration: Value | None = None,
        every: Value | None = None,
        differentiable: bool = False,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Run:
        """Runs the model, and gives its outputs at each step, or `every` so long.

        `inputs` are constants, arrays with their times `t`, a data frame or a CSV file. Each value holds until the
        next, and an input that is not given follows the model's cycle. A `differentiable` run has a `gradient`.
        """
        self, params = self._variant(params)
        times = _optional_seconds(duration), _optional_seconds(every)
        log = self._input_log(inputs)
        job = _Job(self, _frozen(self, params), settings, None if log is None else _logs.kept(log), *times, None)
        return job.differentiate(progress) if differentiable else job.run(progress)

    def estimate(
        self,
        log: AnyLog,
        params: Params = None,
        *,
        estimate: str | Iterable[str] = (),
        gate: float | None = None,
        tune: Mapping[str, Value] | None = None,
        smooth: bool = False,
        duration: Value | None = None,
        every: Value | None = None,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Run:
        """Follows a log of the model's sensors and inputs with a Kalman filter.

        Each output comes with `NAME_band`, which is how far its 95% band reaches to either side. So does each parameter
        that the model marks with `estimate`, or that `estimate` names. Each sensor has its `NAME_innovation`.
        With `smooth`, each row is revised by the readings that come after it.
        """
        self, params = self._variant(params, *_names(estimate))
        statements = self._described.estimate_statements(_names(estimate))
        model = self.with_statements(statements) if statements else self
        changes = list((tune or {}).items())
        times = _optional_seconds(duration), _optional_seconds(every)
        source = _logs.kept(self._source(log))
        return _Job(model, _frozen(self, params), settings, source, *times, (gate, changes), smooth).run(progress)

    def sweep(
        self,
        vary: Mapping[str, Iterable[Value]] | Sequence[Mapping[str, Value]] | pd.DataFrame,
        stats: str | Iterable[str] = (),
        *,
        params: Params = None,
        inputs: AnyLog | None = None,
        duration: Value | None = None,
        every: Value | None = None,
        threads: int | None = None,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Sweep:
        """Runs many cases across threads, and gives statistics of each.

        A dict of values gives every combination, with the last varying fastest. A list of dicts or a data frame gives
        one case for each row. A statistic is such as "max:pressure" or "reach:angle=30deg". The default is the final
        value of each output.
        """
        rows: list[Any]
        if isinstance(vary, Mapping):
            axes = {name: [values] if isinstance(values, str) else list(values) for name, values in vary.items()}
            if math.prod(map(len, axes.values())) > MOST_CASES:
                raise ValueError(f"a sweep may have at most {MOST_CASES} cases")
            rows = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
        else:
            rows = list[Any](vary if isinstance(vary, Sequence) else vary.to_dict("records"))
        self, params = self._variant(params, *{name for row in rows for name in row})
        base = self._param_values(params)
        cases = [self._values("parameter", row, base.copy()) for row in rows]
        request = SimpleNamespace(
            cases=cases,
            statistics=_names(stats),
            duration=_optional_seconds(duration),
            every=_optional_seconds(every),
            threads=threads,
        )
        with shown(progress, self.name) as show:
            titles, results = _native.sweep(self._setup(params, settings), self._input_log(inputs), request, show)

        varied = {name for row in rows for name in row}
        places = {name: at for at, name in enumerate(self.params) if {name, name.rpartition(".")[0]} & varied}
        columns = {name: np.array([case[at] for case in cases]) for name, at in places.items()}
        columns |= {title: np.array([it[0][at] for it in results], dtype=float) for at, title in enumerate(titles)}
        warned = [f"in case {case}: {message}" for case, result in enumerate(results) for message in result[1]]
        failed = [f"case {case} failed: {result[2]}" for case, result in enumerate(results) if result[2]]
        for said, place in ((failed, "errors"), (warned, "warnings")):
            warn(said[:1] if len(said) < 2 else [f"{said[0]} (and {len(said) - 1} more, in `{place}`)"])
        return Sweep(columns, warned, [result[2] for result in results])

    def linearize(
        self,
        params: Params = None,
        *,
        at: Value = 0.0,
        inputs: Params = None,
        trim: bool | Mapping[str, Value] = False,
        free: str | Iterable[str] = (),
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Linearization:
        """The linear model at the start, or after `at` seconds of the cycle. `inputs` are held at the values given.

        With `trim`, it first finds the steady state. A dict gives the values that outputs or joints are to have in it,
        as in {"rail.speed": 0.1}, and `free` names as many inputs that may change.
        """
        self, params = self._variant(params, *_names(free))
        targets = list(trim.items()) if isinstance(trim, Mapping) else []
        steady = (targets, _names(free)) if trim else None
        held = self._values("input", inputs, [None] * len(self.inputs))
        with shown(progress, self.name) as show:
            setup = self._setup(params, settings)
            parts, warned = _native.linearize(setup, seconds(at) if at else 0.0, held, steady, show)
        warn(warned)
        return linearization(parts)

    def fit(
        self,
        log: AnyLog | Sequence[AnyLog],
        estimate: str | Iterable[str] | Mapping[str, tuple[Value | None, Value | None] | None] = (),
        *,
        params: Params = None,
        spread: Mapping[str, Value] | None = None,
        fit_start: bool | None = None,
        robust: bool = False,
        duration: Value | None = None,
        time_limit: Value | None = None,
        threads: int | None = None,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Fit:
        """Fits the parameters in `estimate` to logs of outputs, sensors and inputs, starting from `params`.

        A name may be a table's or a signal's `NAME.offset`, and may hold `*` and `?`. A dict gives each its lower and
        upper bound, where None is no bound. `spread` says how far off some are believed to be, as in "30%".
        The state in which each log begins is fitted too if that makes the fit much better, or as `fit_start` says.
        `robust` discounts outliers. If it fails or is interrupted, the exception has the best values as `params`.
        """
        self, params = self._variant(params, *_names(estimate), *_named_by(log))

        def bounds(name: str) -> list[Value] | None:
            if not isinstance(estimate, Mapping) or (given := estimate[name]) is None:
                return None
            return [far if end is None else end for end, far in zip(given, (-math.inf, math.inf), strict=True)]

        request = SimpleNamespace(
            estimate=[(name, bounds(name)) for name in _names(estimate)],
            spread=list((spread or {}).items()),
            duration=_optional_seconds(duration),
            robust=robust,
            time_limit=_optional_seconds(time_limit),
            threads=threads,
        )
        logs, usual = _logs.listed(log), {None: None, True: "fitted", False: "model"}[fit_start]
        sources = [self._source(each)._replace(start=each.start or usual) for each in logs]
        with shown(progress, self.name) as show:
            found = _native.fit(self._setup(params, settings), sources, request, show)
        warn(found.warnings)

        def fitted(log: Log) -> Log:
            own = {name: value for owner, name, value in found.own if owner == log.name}
            start = None if any(name.startswith("start:") for name in own) else log.start
            return replace(log, params={**log.params, **own}, start=start, estimate=())

        covariance = np.array(found.covariance).reshape(len(found.names), len(found.names))
        return Fit(
            dict(zip(found.names, found.values, strict=True)),
            dict(zip(found.names, np.sqrt(covariance.diagonal()).tolist(), strict=True)),
            covariance,
            dict(found.residuals),
            found.iterations,
            found.warnings,
            found.notes,
            tuple(found.undetermined),
            tuple(map(fitted, logs)),
        )

    def validate(
        self,
        logs: AnyLog | Sequence[AnyLog],
        params: Params = None,
        *,
        duration: Value | None = None,
        threads: int | None = None,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Validation:
        """Runs the model on each log, and gives each one's root mean square error in each signal.

        A log that says nothing of its start begins from its first row, if that is off the model's own start.
        """
        self, params = self._variant(params, *_named_by(logs))
        sources, setup = [self._source(log) for log in _logs.listed(logs)], self._setup(params, settings)
        with shown(progress, self.name) as show:
            validation = Validation(_native.validate(setup, sources, _optional_seconds(duration), threads, show))
        said = validation.warnings
        warn(said if len(said) < 2 else [f"{said[0]} (and {len(said) - 1} more, in `warnings`)"])
        return validation

    def optimize(
        self,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        subject_to: str | Iterable[str] = (),
        vary: Mapping[str, tuple[Value, Value]],
        points: int = 20,
        params: Params = None,
        duration: Value | None = None,
        time_limit: Value | None = None,
        progress: Progress = None,
        **settings: Unpack[Settings],
    ) -> Optimum:
        """Makes a statistic of a run best, such as "final:energy", within limits such as "max:p < 200 bar".

        `vary` gives the bounds of parameters, tables, inputs and the "duration". A varied input has a value of its own
        in each of `points` equal spans of the run. The search starts from `params` and the model's cycle.
        """
        self, params = self._variant(params, *vary)
        if (minimize is None) == (maximize is None):
            raise TypeError("give either `minimize` or `maximize`")
        request = SimpleNamespace(
            objective=minimize or maximize,
            is_maximum=minimize is None,
            limits=_names(subject_to),
            vary=[(name, list(bounds)) for name, bounds in vary.items()],
            points=points,
            duration=_optional_seconds(duration),
            time_limit=_optional_seconds(time_limit),
        )
        with shown(progress, self.name) as show:
            found = _native.optimize(self._setup(params, settings), request, show)
        warn(found.warnings)
        return Optimum(
            {**self._settings(params), **dict(found.params)},
            {name: np.array(values) for name, values in found.inputs},
            found.duration,
            found.objective,
            {text: value for text, value, _ in found.limits},
            all(is_met for *_, is_met in found.limits),
            found.iterations,
            found.warnings,
            found.notes,
        )

    def study(self, name: str, params: Params = None, *, progress: Progress = None) -> Sheet:
        """Works out one of the model's `study` statements, with a row for each point of its grid."""
        self, params = self._variant(params)
        with shown(progress, self.name) as show:
            columns, limits, shape, warnings = _native.study(self._setup(params, {}), name, show)
        warn(warnings)
        return Sheet(columns, limits, shape, warnings)

    def to_casadi(self, params: Params = None) -> Equations:
        """The model's equations as CasADi expressions, with its start for these parameters. It needs `casadi`."""
        from .casadi import equations

        self, params = self._variant(params)
        setup = _native.Setup(self._described, self._param_values(params), None, None, None, None, False)
        return equations(self, _native.graph(setup))


def _offsets(params: Params) -> dict[str, Any]:
    return {} if params is None else {name: value for name, value in params.items() if name.endswith(OFFSET)}


def _frozen(model: Model, params: Params) -> dict[str, float]:
    """A copy that the caller cannot change later."""
    offsets = _offsets(params)
    return dict(zip(model.params, model._param_values(params), strict=True)) | model._settings(offsets)


@dataclass(frozen=True)
class _Job:
    """A run that can be repeated, for its report."""

    model: Model
    params: dict[str, float]
    settings: Settings
    log: _logs.Source | _logs.Content | None
    duration: float | None
    every: float | None
    tuning: tuple[float | None, list[tuple[str, Value]]] | None
    smooth: bool = False

    @property
    def source(self) -> _logs.Source | None:
        # A pickle of format 1 holds the log's content alone.
        return self.log if self.log is None or isinstance(self.log, _logs.Source) else _logs.Source(self.log)

    def trace(self, in_full: bool = True, progress: Progress = None) -> _native.Trace:
        setup = self.model._setup(self.params, self.settings)
        request = SimpleNamespace(duration=self.duration, every=self.every, in_full=in_full)
        log = self.source
        with shown(progress, self.model.name) as show:
            if self.tuning and log is not None:
                return _native.estimate(setup, log, (*self.tuning, self.smooth), request, show)
            return _native.run(setup, log, request, show)

    def differentiate(self, progress: Progress) -> DifferentiableRun:
        request = SimpleNamespace(duration=self.duration, every=self.every, in_full=False)
        with shown(progress, self.model.name) as show:
            trace, tape = _native.differentiate(
                self.model._setup(self.params, self.settings), self.source, request, show
            )
        warn(trace.warnings)
        return DifferentiableRun(trace, list(self.model.params), self.trace, tape, dict(self.model.tables))

    def run(self, progress: Progress) -> Run:
        trace = self.trace(False, progress)
        run = Run(trace, list(self.model.params), self.trace)
        warn(run.warnings)
        if trace.failure:
            error = SimulationError(trace.failure)
            error.run = run
            raise error
        return run


# Pickles name these two functions, so they must stay, and take what earlier releases gave them.


@functools.lru_cache(maxsize=8)
def _restore_model(version: int, recipe: tuple[Any, ...]) -> Model:
    """A worker gets the same model with each of its tasks, and compiles it once."""
    if version != 1:
        raise ValueError(f"the model was pickled in format {version}, and this flatmech reads 1")
    name, files, outputs, solver = recipe
    return Model(_native.Model.from_files(name, files), outputs, solver, True)


def _restore_simulation(model: Model, params: list[float], stored: bytes) -> _native.Simulation:
    setup = _native.Setup(model._runnable, params, None, None, None, None, False)
    return _native.Simulation(setup, model, stored, None)
