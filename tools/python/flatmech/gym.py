"""Gymnasium environments from any model. Importing this module registers the tasks that ship with it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _native
from .model import Model, Params, Settings, Value, example, seconds
from .results import Array
from .soil import Bucket, Site, Wheel

__all__ = ["MachineEnv", "MachineVectorEnv", "Task", "crawler_trench", "excavator_reach"]

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Randoms: TypeAlias = Sequence[np.random.Generator]
Signals: TypeAlias = Mapping[str, Array]

NOISE_STREAMS = 10_000_000


@dataclass(frozen=True)
class Task:
    """What an agent does with a model.

    `reward` and `terminated` get each output and each action's input by name, as an array over the cases, in SI units.
    An input that is no action follows the model's cycle. Each episode draws its own numbers for the `noise` parts.
    """

    model: Model
    actions: Mapping[str, tuple[Value, Value]]
    """The inputs that the agent sets. An action runs from -1 to 1, which stand for these two values."""
    observations: Sequence[str] | Mapping[str, Value]
    """The signals that it sees. In a dict, each is divided by the value given, which for the soil's is a float."""
    reward: Callable[[Signals], ArrayLike]
    randomize: Mapping[str, tuple[Value, Value]] = field(default_factory=dict)
    """Parameters that each episode draws anew, evenly between two values."""
    period: Value = 0.05
    """The time between two actions."""
    duration: Value = 10.0
    """The time after which an episode is truncated."""
    terminated: Callable[[Signals], ArrayLike] | None = None
    failure_reward: float = -100.0
    """The reward when a step cannot be solved, which ends the episode."""
    params: Params = None
    settings: Settings = field(default_factory=Settings)
    site: Site | None = None
    """With one, each episode has a soil of its own, and the signal `bucket_mass`."""
    survey: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """More signals: the soil's height at each of these x and z."""


class _Cases:
    """The episodes of a task. Both kinds of environment stand on it."""

    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        if count < 1:
            raise ValueError("there must be at least one environment")
        if task.survey and task.site is None:
            raise ValueError("a `survey` needs a `site`")
        model, self.given = task.model._variant(task.params, *task.randomize)
        if model._described.has_noise and "noise_stream" not in model.params:
            model = model.with_statements("param noise_stream = 0;")
        self.task, self.model, self.threads, described = task, model, threads, model._described
        is_fixed = "noise_stream" in dict({} if self.given is None else self.given)
        self.stream = [at for at, name in enumerate(model.params) if name == "noise_stream" and not is_fixed]

        def bounds(kind: str, ranges: Mapping[str, tuple[Value, Value]]) -> tuple[list[int], Array]:
            ends = [[described.value(kind, name, end) for end in both] for name, both in ranges.items()]
            return [described.index(kind, name) for name in ranges], np.reshape(ends, (-1, 2)).T

        self.acted, self.action_ends = bounds("input", task.actions)
        self.drawn, self.draw_ends = bounds("parameter", task.randomize)
        scales = task.observations if isinstance(task.observations, Mapping) else dict.fromkeys(task.observations, 1.0)
        of_soil = ["bucket_mass", *task.survey] if task.site else []
        self.signals = [*model.outputs, *of_soil]
        if len(set(self.signals)) < len(self.signals):
            raise ValueError("each place of the `survey` needs a name that no other signal has")
        self.observed = [self.signals.index(it) if it in of_soil else described.index("output", it) for it in scales]
        self.scales = np.array(
            [float(by) if name in of_soil else described.value("output", name, by) for name, by in scales.items()]
        )
        self.params = np.array(model._param_values(self.given))
        self.period = seconds(task.period)
        self.length = max(round(seconds(task.duration) / self.period), 1)
        site = (task.site._native, list(task.survey.values())) if task.site else None
        self.fleet = _native.Fleet(model._setup(self.given, task.settings), count, threads, site)
        self.inputs = np.zeros((count, len(self.acted)))
        self.steps = np.zeros(count, dtype=int)
        self.action_space = Box(-1.0, 1.0, (len(self.acted),), np.float32)
        self.observation_space = Box(-np.inf, np.inf, (len(self.observed),), np.float32)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "fleet": self.fleet.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of format 1 lacks what came with soil and variants.
        vars(self).update({"given": state["task"].params, "signals": list(state["model"].outputs)} | state)
        setup = self.model._setup(self.given, self.task.settings)
        self.fleet = _native.Fleet(setup, len(self.steps), self.threads, None)
        self.fleet.restore(state["fleet"])

    def advance(self, restart: Flags, randoms: Randoms, period: float) -> tuple[Array, dict[int, str]]:
        restarts: list[list[float] | None] = [None] * len(restart)
        for case in np.flatnonzero(restart).tolist():
            self.params[self.drawn] = randoms[case].uniform(*self.draw_ends)
            self.params[self.stream] = randoms[case].integers(NOISE_STREAMS, size=len(self.stream))
            restarts[case], self.steps[case] = self.params.tolist(), 0
        outputs, failures = self.fleet.advance(period, self.acted, self.inputs, restarts)
        return outputs, dict(failures)

    def observe(self, outputs: Array) -> Floats:
        return np.asarray(outputs[:, self.observed] / self.scales, dtype=np.float32)

    def step(
        self, actions: ArrayLike, restart: Flags, randoms: Randoms
    ) -> tuple[Floats, Array, Flags, Flags, dict[int, str]]:
        """The cases that `restart` begin a new episode in place of a step."""
        given, shape = np.asarray(actions, dtype=float), (len(restart), len(self.acted))
        if np.squeeze(given).shape != tuple(length for length in shape if length != 1):
            raise ValueError(f"the actions have the shape {given.shape}, where {shape} gives a row to each case")
        shares = np.clip(given.reshape(shape), -1.0, 1.0)
        if np.isnan(shares).any():
            raise ValueError("an action is NaN")
        low, high = self.action_ends
        values = self.inputs = low + (shares + 1) / 2 * (high - low)
        self.steps += 1
        outputs, failures = self.advance(restart, randoms, self.period)
        signals = dict(zip(self.task.actions, values.T, strict=True))
        signals.update(zip(self.signals, outputs.T, strict=True))
        rewards = np.where(restart, 0.0, self.task.reward(signals))
        ended = ~restart & np.asarray(self.task.terminated(signals) if self.task.terminated else False, dtype=bool)
        ended |= np.array(self.fleet.have_stopped(), dtype=bool)
        for case in failures:
            rewards[case], ended[case] = self.task.failure_reward, True
        return self.observe(outputs), rewards, ended, self.steps >= self.length, failures


class MachineEnv(gymnasium.Env[Floats, Floats]):
    """One case of a task. If a step fails, `info["error"]` says why."""

    def __init__(self, task: Task) -> None:
        self._cases = _Cases(task, 1, None)
        self.action_space, self.observation_space = self._cases.action_space, self._cases.observation_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        return self._cases.observe(self._cases.advance(np.ones(1, dtype=bool), [self.np_random], 0.0)[0])[0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        seen, rewards, ended, truncated, failures = self._cases.step(action, np.zeros(1, dtype=bool), [self.np_random])
        return (
            seen[0],
            float(rewards[0]),
            bool(ended[0]),
            bool(truncated[0]),
            {"error": failures[0]} if failures else {},
        )


class MachineVectorEnv(VectorEnv[Floats, Floats, NDArray[Any]]):
    """Many cases of a task, stepped in Rust across `threads`. A case that has ended restarts in its next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, task: Task, num_envs: int, threads: int | None = None) -> None:
        self._cases, self.num_envs = _Cases(task, num_envs, threads), num_envs
        self.single_action_space = self._cases.action_space
        self.single_observation_space = self._cases.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._restart = np.zeros(num_envs, dtype=bool)
        self._seeded: dict[int, np.random.Generator] = {}

    def _randoms(self) -> Randoms:
        return [self._seeded.get(case, self.np_random) for case in range(self.num_envs)]

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """A list of seeds gives each case the episodes that a single environment has with its seed."""
        if isinstance(seed, int):
            super().reset(seed=seed)
            self._seeded = {}
        elif seed is not None:
            if len(seed) != self.num_envs:
                raise ValueError(f"there are {len(seed)} seeds for {self.num_envs} environments")
            self._seeded |= {case: seeding.np_random(int(it))[0] for case, it in enumerate(seed) if it is not None}
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), dtype=bool)
        self._restart &= ~chosen
        return self._cases.observe(self._cases.advance(chosen, self._randoms(), 0.0)[0]), {}

    def step(self, actions: Floats) -> tuple[Floats, Array, Flags, Flags, dict[str, Any]]:
        seen, rewards, ended, truncated, failures = self._cases.step(actions, self._restart, self._randoms())
        self._restart = ended | truncated
        info: dict[str, Any] = {}
        for case, error in failures.items():
            info = self._add_info(info, {"error": error}, case)
        return seen, rewards, ended, truncated, info


REACH = """
param target_slew = 0 deg;
param target_reach = 7 m;
param target_height = 2 m;
let target = [target_reach * cos(target_slew), target_height, -target_reach * sin(target_slew)];
output slew_error = target_slew - slew.position;
output reach_error = target_reach - norm([teeth.position.x, teeth.position.z]);
output height_error = target_height - teeth.position.y;
output miss = norm(target - teeth.position);
output slew_speed = slew.speed;
cycle { duration: 8 s };
"""


def _nearness(signals: Signals) -> Array:
    return -signals["miss"]


@functools.cache
def excavator_reach() -> Task:
    """Bring the bucket's teeth to a random point with the four levers. Each step costs the distance, in metres."""
    return Task(
        example("excavator").with_statements(REACH),
        actions=dict.fromkeys(["slew_lever", "boom_lever", "arm_lever", "bucket_lever"], (-1, 1)),
        observations={
            "slew_error": "20 deg",
            "reach_error": "1 m",
            "height_error": "1 m",
            "slew_speed": "40 deg/s",
            "boom_angle": "60 deg",
            "arm_angle": "60 deg",
            "bucket_angle": "60 deg",
        },
        reward=_nearness,
        randomize={"target_slew": ("-45 deg", "45 deg"), "target_reach": (5.5, 8.5), "target_height": (0.5, 4)},
        period=0.1,
        duration=8.0,
    )


TRENCH = """
output teeth_ahead = teeth.position.x;
output teeth_height = teeth.position.y;
output bucket_pitch = atan2(bucket.x_axis.y, bucket.x_axis.x);
cycle { duration: 30 s };
"""
TRENCH_DEPTH = 0.5
TRENCH_PLACES = {f"ground_{index}": (4.0 + 0.4 * index, 0.0) for index in range(6)}


def _depth_gained(signals: Signals) -> Array:
    return np.asarray(TRENCH_DEPTH - np.mean([abs(signals[name] + TRENCH_DEPTH) for name in TRENCH_PLACES], axis=0))


def _has_tipped(signals: Signals) -> Flags:
    return np.asarray(np.maximum(abs(signals["pitch"]), abs(signals["roll"])) > np.radians(45))


@functools.cache
def crawler_trench() -> Task:
    """Dig a trench half a metre deep, from 4 to 6 m ahead. Each step earns how much nearer that its floor has come."""
    site = Site(
        corner=(-3, -8),
        size=(12, 16),
        bucket=Bucket([(1.23, 0), (0.7, 0.55), (0.2, 0.45), (0.05, 0)], width=0.9),
        wheels=[Wheel(f"belt_load_{index}", f"belt_patch_{index}", 0.5) for index in range(14)],
        soil={"particle_diameter": 0.14},
    )
    return Task(
        example("crawler_yard").with_statements(TRENCH),
        actions=dict.fromkeys(["slew_lever", "boom_lever", "arm_lever", "bucket_lever"], (-1, 1)),
        observations={
            "teeth_ahead": "5 m",
            "teeth_height": "1 m",
            "bucket_pitch": "90 deg",
            "slew_angle": "45 deg",
            "boom_angle": "60 deg",
            "arm_angle": "90 deg",
            "bucket_angle": "90 deg",
            "pump_pressure_0": "350 bar",
            "pump_pressure_1": "350 bar",
            "bucket_mass": 500.0,
            **dict.fromkeys(TRENCH_PLACES, TRENCH_DEPTH),
        },
        reward=_depth_gained,
        randomize={"boom_start": ("25 deg", "40 deg"), "arm_start": ("-75 deg", "-55 deg")},
        period=0.1,
        duration=30.0,
        terminated=_has_tipped,
        site=site,
        survey=TRENCH_PLACES,
    )


SHIPPED = {"ExcavatorReach": excavator_reach, "CrawlerTrench": crawler_trench}


def _shipped(name: str, render_mode: str | None) -> Task:
    if render_mode is not None:
        raise ValueError(f"this environment draws nothing, so it has no render mode {render_mode!r}")
    return SHIPPED[name]()


def _env(task: str, render_mode: str | None = None) -> MachineEnv:
    return MachineEnv(_shipped(task, render_mode))


def _vector_env(
    task: str, num_envs: int, threads: int | None = None, render_mode: str | None = None
) -> MachineVectorEnv:
    return MachineVectorEnv(_shipped(task, render_mode), num_envs, threads)


for _name in SHIPPED:
    gymnasium.register(
        f"flatmech/{_name}-v0", f"{__name__}:_env", vector_entry_point=f"{__name__}:_vector_env", kwargs={"task": _name}
    )
