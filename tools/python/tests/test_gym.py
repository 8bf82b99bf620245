import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import flatmech
from flatmech.gym import MachineEnv, MachineVectorEnv, Task

PUCK = """
    param mass = 2 kg;
    input push = 0 N;
    require push < 9 N, "too hard";
    body puck = rigid { mass };
    joint rail = prismatic(ground, puck);
    force rail = push;
    output speed = rail.speed;
    output weight = mass;
"""


def task(**changes):
    fields = {
        "actions": {"push": (0, "0.01 kN")},
        "observations": {"speed": "10 cm/s", "weight": 1},
        "reward": lambda now: now["speed"] - now["push"],
        "randomize": {"mass": (1, "3 kg")},
        "period": 0.1,
        "duration": 0.3,
    }
    return Task(flatmech.parse(PUCK), **fields | changes)


@pytest.mark.filterwarnings("error")
def test_the_excavator_passes_gymnasiums_own_check():
    check_env(gymnasium.make("flatmech/ExcavatorReach-v0").unwrapped)


def test_an_action_is_held_for_its_period():
    env = MachineEnv(task())
    (_, mass), _ = env.reset(seed=1)
    seen, reward, *ends, _ = env.step(np.zeros(1))
    assert 1 <= mass <= 3 and ends == [False, False]
    assert (seen[0], reward) == pytest.approx((5 / mass, 0.5 / mass - 5))
    assert [env.step(np.zeros(1))[3] for _ in range(2)] == [False, True]


def test_each_case_ends_fails_and_restarts_on_its_own():
    envs = MachineVectorEnv(task(terminated=lambda now: now["speed"] > 0.1), 3)
    first, _ = envs.reset(seed=2)
    seen, rewards, ended, _, info = envs.step(np.array([[-1], [0], [1]]))
    assert len(set(first[:, 1])) == 3 and seen[:, 0] == pytest.approx([0, 5 / first[1, 1], 0])
    assert ended.tolist() == [False, True, True] and rewards[2] == -100 and "too hard" in info["error"][2]

    seen, rewards, ended, truncated, _ = envs.step(np.array([[-1], [1], [1]]))
    assert (seen[:, 1] == first[:, 1]).tolist() == [True, False, False]
    assert not (seen[:, 0].any() or rewards.any() or ended.any() or truncated.any())
    assert envs.step(-np.ones((3, 1)))[3].tolist() == [True, False, False]


def test_threads_change_nothing():
    def episode(threads):
        envs = MachineVectorEnv(flatmech.gym.excavator_reach(), 5, threads)
        envs.reset(seed=3)
        return [envs.step(np.sin(np.arange(20).reshape(5, 4) + step))[0].tolist() for step in range(10)]

    assert episode(1) == episode(3)
