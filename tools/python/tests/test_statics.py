"""A model's studies, against closed forms."""

import pickle

import numpy as np
import pytest

import flatmech

ARM = flatmech.parse("""param load = 0 kg; param radius = 1 m; param moment = 10 kNm; gravity [0, -10] [m/s^2];
    body arm = rigid { mass: load, center: [2, 0] m, inertia: 1 [kg*m^2] };
    joint luff = revolute(ground, arm) { start: 30 deg };
    study chart {
        over radius = [0.5, 1, 3] m;
        solve luff for arm.at([2, 0] m).position.x == radius;
        largest load;
        limit pivot = luff.reaction.torque.z < moment { share: 50% };
    }""")


def test_a_study_has_a_row_for_each_point_with_its_limit():
    sheet = ARM.study("chart", {"moment": "20 kNm"})
    assert list(sheet) == ["radius", "load", "limit", "luff"] and sheet.shape == (3,)
    assert sheet["load"] == pytest.approx([2000, 1000, np.nan], nan_ok=True)
    assert list(sheet["limit"]) == ["pivot", "pivot", "out of reach"]
    assert sheet.least("load")["luff"] == pytest.approx(np.pi / 3)
    assert sheet.greatest("load")["radius"] == 0.5
    assert pickle.loads(pickle.dumps(sheet)).shape == (3,)


def test_an_unknown_study_is_refused():
    with pytest.raises(ValueError, match="no study `chard`"):
        ARM.study("chard")
