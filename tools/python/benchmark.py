"""Times the package against the same work in Rust, which the benchmark `jit` does. Run it in the checkout."""

import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import flatmech
import flatmech.gym

CASES, ACTIONS, STEPS = 64, 80, 9000


def quickest(job: Callable[[], None], count: int, rounds: int) -> float:
    """In microseconds for each of the `count` things that the job does."""
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times) * 1e6 / count


def in_rust() -> dict[str, float]:
    command = ["cargo", "bench", "--quiet", "-p", "flatmech-tests", "--bench", "jit", "--", "python"]
    text = subprocess.run(command, cwd=Path(__file__).parent, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {label: float(value) for label, value in re.findall(r"^(.+?)  +([\d.]+) µs$", text, re.M)}


def time_the_trench() -> None:
    """Each of 32 crawlers digs, lifts, dumps to the side and returns, at its own pace."""
    envs = flatmech.gym.MachineVectorEnv(flatmech.gym.crawler_trench(), 32)
    # Seven aims for the slew, the arm and the bucket in degrees, and for the teeth's height in metres.
    poses = np.array(
        [[0, -60, -30, 0.3], [0, -75, -40, -0.4], [0, -105, -60, -0.4], [0, -115, -125, 0.3], [35, -105, -130, 2]]
        + [[35, -85, -10, 2], [0, -65, -20, 1.5]]
    )
    periods = np.linspace(1.9, 2.4, 32)

    def episode() -> None:
        seen, _ = envs.reset(seed=0)
        for action in range(300):
            aims = poses[(0.1 * action / periods).astype(int) % len(poses)]
            misses = (aims - seen[:, [3, 5, 6, 1]] * [45, 90, 90, 1]) / [40, -15, -20, 0.7]
            seen, rewards, *_ = envs.step(np.clip(misses[:, [0, 3, 1, 2]], -1, 1).astype(np.float32))
        print(f"the trenches' floors have come {rewards.mean():.2f} m nearer")

    print(f"32 crawlers that dig: {1e6 / quickest(episode, 32 * 30, 2):.0f} simulated seconds in each second")


def main() -> None:
    rust, four_bar = in_rust(), flatmech.example("four_bar")

    def step_and_read() -> None:
        sim = four_bar.start()
        for _ in range(STEPS):
            sim.step_cycle()
            sim.outputs["angle"]

    ours, theirs = quickest(step_and_read, STEPS, 30), rust["four-bar, a step and a reading"]
    print(f"a step and a reading: {ours:.2f} µs, which is {ours - theirs:.2f} µs more than in Rust")

    envs = flatmech.gym.MachineVectorEnv(flatmech.gym.excavator_reach(), CASES)
    phases = np.arange(CASES)[:, None] + 2.0 * np.arange(4)

    def episode() -> None:
        envs.reset(seed=0)
        for action in range(ACTIONS):
            envs.step(np.sin(0.3 * action + phases).astype(np.float32))

    ours, theirs = quickest(episode, CASES * ACTIONS, 3), rust["excavators on all threads, an action"]
    print(f"an action in the vector environment: {ours:.0f} µs, which is {theirs / ours:.0%} of the speed in Rust")
    time_the_trench()


if __name__ == "__main__":
    main()
