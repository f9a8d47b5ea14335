"""Ten simulated designs that were written after the audit's rules, to try to fool them."""

import numpy as np

from msnb.datasets._cohort import Cohort


def four_operators(rng):
    """Each ran some of both classes, in different shares, and some rows do not say who."""
    cohort = Cohort(rng, 120)
    shares = np.where(cohort.is_case[:, None], [0.5, 0.3, 0.15, 0.05], [0.05, 0.15, 0.3, 0.5])
    who = rng.multinomial(1, shares).argmax(axis=1)
    cohort.scores += cohort.draw(4)[who]
    initials = np.where(rng.random(120) < 0.1, None, np.array(["AB", "CD", "EF", "GH"])[who])
    return cohort.record(["Done by"], initials).study()


def many_small_imbalances(rng):
    """Six habits are each a little commoner in cases, and each moves some features."""
    cohort = Cohort(rng, 160)
    for habit in ("Smoker", "Statin", "Diabetes", "Aspirin", "Alcohol", "Fasting"):
        has_it = cohort.leaning(0.62)
        cohort.shift(has_it, 1.5, 20).record([habit], np.where(has_it, "yes", "no"))
    return cohort.study()


def column_changed_midway(rng):
    """A step in the response after one injection, with most cases after it."""
    cohort = Cohort(rng)
    order = np.argsort(np.argsort(0.6 * cohort.is_case + rng.random(len(cohort))))
    return cohort.shift(order > len(cohort) / 2, 1.5, 80).record(["Seq no"], order + 1).study()


def pairs_on_two_plates(rng):
    """Before and after, with nearly every 'after' on the second plate."""
    cohort = Cohort(rng)
    subject, is_second = cohort.nested(1) // 2, cohort.leaning(0.9)
    cohort.scores = cohort.scores[subject] + 0.5 * cohort.draw(len(cohort))
    cohort.record(["Patient"], subject).record(["Plate"], 1 + is_second)
    return cohort.shift(is_second, 1, 60).study()


def third_class_elsewhere(rng):
    """Two classes really differ. The third is controls from another biobank."""
    cohort = Cohort(rng, 96).with_markers(1.5)
    is_third = ~cohort.is_case & cohort.leaning(0.5)
    cohort.labels[is_third] = "benign"
    return cohort.shift(is_third, 1, 50).record(["Biobank"], np.where(is_third, "B", "A")).study()


def filtered_within_classes(rng):
    """Features were kept if their fold change was large, out of ten times as many."""
    cohort = Cohort(rng, 60, 3000)
    X = cohort.values()
    change = np.abs(np.log(X[cohort.is_case].mean(axis=0) / X[~cohort.is_case].mean(axis=0)))
    return cohort.study(X[:, change > np.quantile(change, 0.9)])


def bmi_not_known_for_most_controls(rng):
    """Those with no BMI came from a blood bank."""
    cohort = Cohort(rng)
    is_donor = ~cohort.is_case & (rng.random(len(cohort)) < 0.8)
    bmi = np.where(is_donor, np.nan, rng.normal(26, 4, len(cohort)).round(1))
    return cohort.shift(is_donor, 1.2, 50).record(["BMI"], bmi).study()


def three_doses(rng):
    cohort = Cohort(rng, 90)
    dose = np.arange(90) % 3
    cohort.labels = np.array(["none", "low", "high"])[dose]
    return cohort.shift(dose, 1.2, 15).study()


def eight_against_eight(rng):
    cohort = Cohort(rng, 16, 2000)
    return cohort.shift(cohort.is_case, 2.5, 60).study()


def logged_with_twenty_covariates(rng):
    cohort = Cohort(rng).with_markers(1.2)
    for number in range(20):
        cohort.record([f"Question {number + 1}"], rng.choice(["yes", "no", "unsure"], len(cohort)))
    return cohort.study(np.log2(cohort.values()))


FLAWED = [
    four_operators, many_small_imbalances, column_changed_midway, pairs_on_two_plates,
    third_class_elsewhere, filtered_within_classes, bmi_not_known_for_most_controls,
]  # fmt: skip
REAL = [three_doses, eight_against_eight, logged_with_twenty_covariates]
