import math
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import flatmech
from flatmech.gym import MachineVectorEnv, crawler_trench
from flatmech.soil import Bucket, Pile, Site

BUCKET = Bucket([(1.15, -0.15), (0.35, -0.15), (0.28, 0.25), (0.45, 0.65)], width=2)
SITE = Site(corner=(-5, -5), size=(20, "1000 cm"), piles=[Pile((9, 0), 1.6)], bucket=BUCKET)


def test_each_simulation_has_its_own_soil_whose_mass_is_kept():
    digger, idler = (flatmech.example("tractor").start(site=SITE) for _ in range(2))
    cone = math.pi / 3 * 1.6**3 / math.tan(math.radians(33)) ** 2
    assert digger.soil.mass == pytest.approx(1600 * (20 * 10 * 3 + cone), rel=0.02)
    xs, zs = digger.soil.grid
    row, column = np.unravel_index(digger.soil.heights.argmax(), digger.soil.heights.shape)
    assert (xs[column], zs[row], digger.soil.height(9, 0)) == pytest.approx((9, 0, 1.6), abs=0.13)

    digger.inputs["gear"], digger.inputs["throttle"] = 1, 0.6
    digger.advance(3)
    assert digger.soil.bucket_mass > 300 and digger.soil.particles.shape[1] == 3
    assert idler.soil.bucket_mass == 0 and digger.soil.mass == pytest.approx(idler.soil.mass, rel=1e-9)


def test_what_soil_cannot_do_is_named():
    tractor = flatmech.example("tractor")
    with pytest.raises(ValueError, match="did you mean `density`"):
        tractor.start(site=Site((0, 0), (5, 5), soil={"densty": 1}))
    with pytest.raises(ZeroDivisionError):
        tractor.start(site=Site((0, 0), (5, 5), height=lambda x, z: 1 / 0))
    with pytest.raises(ValueError, match="whole number of steps"):
        tractor.start(site=SITE).advance(1e-4)
    with pytest.raises(TypeError, match="soil"):
        pickle.dumps(tractor.start(site=SITE))


@pytest.mark.filterwarnings("error", "ignore:(?s).*Box observation space m.*infinity")
def test_the_trench_passes_gymnasiums_own_check():
    check_env(gymnasium.make("flatmech/CrawlerTrench-v0").unwrapped)


def test_the_crawler_that_digs_is_rewarded_and_its_neighbours_soil_is_untouched():
    envs = MachineVectorEnv(crawler_trench(), 2)
    seen, _ = envs.reset(seed=0)
    most = 0
    for _ in range(120):
        height = seen[0, 1]
        boom = np.clip(3 * (-0.35 - height), -0.7, 1)
        pull = 0.7 * (height < 0 and seen[0, 0] > 0.8)
        seen, rewards, ended, *_ = envs.step(np.array([[0, boom, pull, 0], [0, 0, 0, 0]]))
        most = max(most, seen[0, 9])
        assert not ended.any()
    assert rewards[0] > 0.1 and most > 0.1
    assert rewards[1] == 0 and not seen[1, 9:].any()
    assert not envs.reset(seed=0)[0][:, 9:].any()
