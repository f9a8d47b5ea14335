"""Ten less usual simulated designs. The audit's rules were shaped on these too."""

import numpy as np

from msnb.datasets._cohort import Cohort


def old_and_new_cases(rng):
    """Cases were frozen long ago or lately, controls in between; decay is not linear."""
    cohort = Cohort(rng)
    years = np.where(cohort.is_case, rng.choice([1, 9], len(cohort)), 5) + rng.normal(
        0, 1, len(cohort)
    )
    return cohort.shift(np.abs(years - 5) / 4, 1.5, 40).record(["Years frozen"], years).study()


def site_by_sex(rng):
    """Neither site nor sex goes with the class, and their combination does."""
    cohort = Cohort(rng)
    agree, is_north = cohort.leaning(0.85), cohort.leaning(0.5)
    cohort.record(["Site"], np.where(is_north, "North", "South"))
    return (
        cohort.shift(agree, 1.5, 40).record(["Sex"], np.where(agree == is_north, "F", "M")).study()
    )


def plate_rows(rng):
    """Only the well is recorded. Cases fill the upper rows, which evaporate more."""
    cohort = Cohort(rng, 96)
    place = np.argsort(np.argsort(~cohort.is_case + 0.5 * rng.random(96)))
    wells = [f"{'ABCDEFGH'[each // 12]}{each % 12 + 1:02}" for each in place]
    return cohort.shift(place // 12 / 4, 1, 50).record(["Well"], wells).study()


def time_of_day(rng):
    """Controls gave blood fasting, in the morning."""
    cohort = Cohort(rng)
    hours = rng.normal(9 + 3 * cohort.is_case, 1.2).clip(6, 18)
    times = [f"{int(hour):02}:{int(hour % 1 * 60):02}" for hour in hours]
    return cohort.shift(hours / 3, 1.2, 40).record(["Blood drawn"], times).study()


def filled_by_class(rng):
    """Gaps were filled with the mean of the sample's own class."""
    cohort = Cohort(rng)
    X = cohort.values()
    is_gap = rng.random(X.shape) < 0.25
    for rows in (cohort.is_case, ~cohort.is_case):
        X[rows] = np.where(is_gap[rows], X[rows].mean(axis=0, where=~is_gap[rows]), X[rows])
    return cohort.study(X)


def households(rng):
    """Three of a household share a class and a little else, under a numeric code."""
    cohort = Cohort(rng, 72)
    home = cohort.nested(3)
    cohort.scores += 0.5 * cohort.draw(home.max() + 1)[home]
    return cohort.record(["Household"], rng.permutation(900)[home] + 100).study()


def jittered_minority(rng):
    """Ten cases were each copied three times, with noise, to balance the classes."""
    cohort = Cohort(rng, 80)
    cases = np.flatnonzero(cohort.is_case)
    cohort.scores[cases[10:]] = np.tile(cohort.scores[cases[:10]], (3, 1)) + 0.5 * cohort.draw(30)
    return cohort.study()


def rare_disease(rng):
    cohort = Cohort(rng, 200)
    rows = np.flatnonzero(~cohort.is_case | (cohort.nested(10) < 2))
    return cohort.take(rows).with_markers(1.5).study()


def wild_values_and_wrong_labels(rng):
    cohort = Cohort(rng).with_markers(1.3)
    cohort.scores += (
        10
        * (rng.random(cohort.scores.shape) < 0.02)
        * rng.standard_t(3, cohort.scores.shape).clip(-3, 3)
    )
    cohort.labels[:6] = np.where(cohort.is_case[:6], "control", "case")
    return cohort.study()


def twelve_assays(rng):
    cohort = Cohort(rng, 120, 12)
    return cohort.shift(cohort.is_case, 0.8, 3).study()


FLAWED = [
    old_and_new_cases, site_by_sex, plate_rows, time_of_day, filled_by_class, households,
    jittered_minority,
]  # fmt: skip
REAL = [rare_disease, wild_values_and_wrong_labels, twelve_assays]
