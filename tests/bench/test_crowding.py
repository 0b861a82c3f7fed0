"""The early warning's targets, in short; `python -m bench.crowding` measures them in full."""

import numpy as np

from bench.crowding.trials import SQUARES, hovering_alerts, leads_s, quiet_day


def test_an_hour_of_hovering_gives_one_alert(long):
    assert {hovering_alerts(70, seed) for seed in range(100 if long else 10)} == {1}


def test_a_filling_square_is_announced_a_minute_ahead(long):
    leads = [lead for seed in range(40 if long else 10) for lead in leads_s(SQUARES[-1], 1, seed)]
    assert len(leads) >= 9
    assert np.mean(np.greater_equal(leads, 60)) >= 0.9


def test_an_ordinary_day_has_at_most_one_false_warning_and_a_calm_grid():
    day = quiet_day(SQUARES[1], seed=0)
    assert day.false_warnings <= 1
    assert day.grid_changes <= 50
