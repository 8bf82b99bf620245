"""Gymnasium environments from any model. Importing this module registers `flatmech/ExcavatorReach-v0`."""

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

__all__ = ["MachineEnv", "MachineVectorEnv", "Task", "excavator_reach"]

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
    """The outputs that it sees. In a dict, each is divided by the value given."""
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


class _Cases:
    """The episodes of a task. Both kinds of environment stand on it."""

    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        if count < 1:
            raise ValueError("there must be at least one environment")
        model = task.model
        if model._described.has_noise and "noise_stream" not in model.params:
            model = model.with_statements("param noise_stream = 0;")
        self.task, self.model, self.threads, described = task, model, threads, model._described
        is_fixed = "noise_stream" in dict({} if task.params is None else task.params)
        self.stream = [at for at, name in enumerate(model.params) if name == "noise_stream" and not is_fixed]

        def bounds(kind: str, ranges: Mapping[str, tuple[Value, Value]]) -> tuple[list[int], Array]:
            ends = [[described.value(kind, name, end) for end in both] for name, both in ranges.items()]
            return [described.index(kind, name) for name in ranges], np.reshape(ends, (-1, 2)).T

        self.acted, self.action_ends = bounds("input", task.actions)
        self.drawn, self.draw_ends = bounds("parameter", task.randomize)
        scales = task.observations if isinstance(task.observations, Mapping) else dict.fromkeys(task.observations, 1.0)
        self.observed = [described.index("output", name) for name in scales]
        self.scales = np.array([described.value("output", name, scale) for name, scale in scales.items()])
        self.params = np.array(model._param_values(task.params))
        self.period = seconds(task.period)
        self.length = max(round(seconds(task.duration) / self.period), 1)
        self.fleet = _native.Fleet(model._setup(task.params, task.settings), count, threads)
        self.inputs = np.zeros((count, len(self.acted)))
        self.steps = np.zeros(count, dtype=int)
        self.action_space = Box(-1.0, 1.0, (len(self.acted),), np.float32)
        self.observation_space = Box(-np.inf, np.inf, (len(self.observed),), np.float32)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "fleet": self.fleet.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        setup = self.model._setup(self.task.params, self.task.settings)
        self.fleet = _native.Fleet(setup, len(self.steps), self.threads)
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
        signals.update(zip(self.task.model.outputs, outputs.T, strict=True))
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


def _refuse_rendering(render_mode: str | None) -> None:
    if render_mode is not None:
        raise ValueError(f"this environment draws nothing, so it has no render mode {render_mode!r}")


def _reach_env(render_mode: str | None = None) -> MachineEnv:
    _refuse_rendering(render_mode)
    return MachineEnv(excavator_reach())


def _reach_vector_env(num_envs: int, threads: int | None = None, render_mode: str | None = None) -> MachineVectorEnv:
    _refuse_rendering(render_mode)
    return MachineVectorEnv(excavator_reach(), num_envs, threads)


gymnasium.register(
    "flatmech/ExcavatorReach-v0", f"{__name__}:_reach_env", vector_entry_point=f"{__name__}:_reach_vector_env"
)
