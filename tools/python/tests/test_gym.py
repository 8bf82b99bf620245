import copy
import os
import signal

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


@pytest.mark.filterwarnings("error", "ignore:(?s).*Box observation space m.*infinity")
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


def test_each_episode_and_each_case_has_its_own_noise():
    model = flatmech.parse("input u = 0; part hiss = noise { deviation: 0.1 }; output seen = u + hiss.output;")
    noisy = Task(model, actions={"u": (-1, 1)}, observations=["seen"], reward=lambda now: now["seen"])
    env = MachineEnv(noisy)

    def episode(seed):
        env.reset(seed=seed)
        return tuple(env.step(np.zeros(1))[0][0] for _ in range(5))

    first = episode(1)
    assert episode(1) == first and len({first, episode(None), episode(2)}) == 3
    envs = MachineVectorEnv(noisy, 400)
    envs.reset(seed=1)
    assert envs.step(np.zeros((400, 1)))[0].std() == pytest.approx(0.1, rel=0.15)


def test_a_list_of_seeds_gives_the_episodes_of_single_environments():
    singles = [MachineEnv(task()).reset(seed=seed)[0].tolist() for seed in (7, 3)]
    assert MachineVectorEnv(task(), 2).reset(seed=[7, 3])[0].tolist() == singles


def test_actions_with_their_axes_turned_are_refused():
    envs = gymnasium.make_vec("flatmech/ExcavatorReach-v0", 3, render_mode=None)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="a row to each case"):
        envs.step(np.zeros((4, 3)))


def test_a_copy_goes_on_as_the_original_does():
    env = MachineEnv(task())
    env.reset(seed=1)
    env.step(np.zeros(1))
    twin = copy.deepcopy(env)
    assert twin.step(np.zeros(1))[0].tolist() == env.step(np.zeros(1))[0].tolist()
    assert twin.reset()[0].tolist() == env.reset()[0].tolist()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_steps_its_parents_environments():
    envs = MachineVectorEnv(task(), 4)
    first = envs.reset(seed=0)[0].tolist()
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(envs.reset(seed=0)[0].tolist() != first)
    assert os.waitpid(child, 0)[1] == 0


def test_a_stop_when_ends_an_episode_a_run_and_a_simulation():
    model = flatmech.parse(PUCK + "stop when time > 0.15 s;")
    env = MachineEnv(
        Task(
            model,
            actions={"push": (0, 1)},
            observations=["speed"],
            reward=lambda now: now["speed"],
            period=0.1,
            duration=1,
        )
    )
    env.reset(seed=1)
    assert [env.step(np.zeros(1))[2] for _ in range(2)] == [False, True]
    assert model.run(duration=1).events == [(pytest.approx(0.15), "stop when time > 0.15 s")]
    sim = model.start()
    sim.advance(1)
    assert sim.has_stopped and sim.events == [("stop when time > 0.15 s", 1, pytest.approx(0.15))]
