"""The genetic search for spectral regions."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from msnb._errors import NotEstimableError, check_choice, check_count
from msnb._fitting import UsesGroups, checked_classes, checked_rows
from msnb._jit import kernel
from msnb.parallel import stop_if_abandoned
from msnb.preprocessing import checked_axis
from msnb.selection._loo import ScaledFeatures, score_quickly
from msnb.selection._ranking import rank_features
from msnb.splits import subject_means

_PROMISING = 100  # points of each width that new regions are drawn from, half of the time
_ELITE = 2


class RegionSelector(UsesGroups, TransformerMixin, BaseEstimator):
    """Find at most `n_regions` runs of points whose "mean" or "variance" tells the classes apart.

    Fitness is the squared error of leave-one-out LDA's probabilities, averaged over each class
    against the rest if there are more than two. So many regions are tried that some fit by luck,
    so one that does not stand out alone costs as much as up to `charge` errors. After `fit`:
    regions_: (start, stop) column positions, in order and not overlapping; stop is exclusive.
    history_: the best and the median fitness in each generation. Lower is better.
    """

    def __init__(
        self,
        n_regions: int = 5,
        statistic: str = "mean",
        axis: Any = None,
        max_width: int = 100,
        population: int = 100,
        n_generations: int = 60,
        charge: float = 2.0,
        random_state: int | None = None,
    ) -> None:
        self.n_regions, self.statistic, self.axis = n_regions, statistic, axis
        self.max_width, self.population = max_width, population
        self.n_generations, self.charge, self.random_state = n_generations, charge, random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_choice("statistic", self.statistic, ("mean", "variance"))
        for name in ("n_regions", "max_width", "n_generations"):
            check_count(name, getattr(self, name))
        check_count("population", self.population, least=2 * _ELITE)
        X, codes = checked_classes(self, X, y)
        axis = checked_axis(self.axis, X)
        X, first = subject_means(X, codes, groups)
        fitness = Fitness(X, codes[first], self.statistic == "variance", self.charge)
        narrowest, p = 1 + fitness.by_variance, X.shape[1]
        count = min(self.n_regions, p // narrowest, len(X) - 3)
        if count < 1:
            raise NotEstimableError(
                f"Regions need 4 subjects and n_features={narrowest}; there are {len(X)} and {p}."
            )
        widths = narrowest, max(narrowest, min(self.max_width, p // count))
        best, history = self._evolve(fitness, count, widths)
        self.regions_ = [(int(start), int(stop)) for start, stop in best]
        self.history_ = pd.DataFrame(history, columns=["best", "median"]).rename_axis("generation")
        self.limits_ = axis[best - [0, 1]]
        self.axis_ = self.limits_.mean(axis=1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X, statistic = checked_rows(self, X), np.var if self.statistic == "variance" else np.mean
        return np.column_stack(
            [statistic(X[:, start:stop], axis=1) for start, stop in self.regions_]
        )

    def table(self) -> pd.DataFrame:
        """The regions in the axis' own units."""
        points = [stop - start for start, stop in self.regions_]
        return pd.DataFrame(self.limits_, columns=["from", "to"]).assign(points=points)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _evolve(
        self, fitness: "Fitness", count: int, widths: tuple[int, int]
    ) -> tuple[np.ndarray, list[tuple[float, float]]]:
        rng, size, p = np.random.default_rng(self.random_state), self.population, fitness.n_points
        promising = fitness.promising(widths)

        def new_regions() -> np.ndarray:
            starts = rng.integers(p, size=(size, count))
            anywhere = np.dstack(
                [starts, starts + rng.integers(widths[0], widths[1] + 1, starts.shape)]
            )
            picks = promising[(len(promising) * rng.random(starts.shape) ** 3).astype(int)]
            return np.where(rng.random((size, count, 1)) < 0.25, anywhere, picks)

        population, history = _repaired(new_regions(), p, *widths), []
        for generation in range(self.n_generations):
            stop_if_abandoned()
            scores = fitness(population)
            population = population[np.argsort(scores, kind="stable")]
            history.append((scores.min(), np.median(scores)))
            # The lower of two ranks wins a tournament. A child draws regions from both parents.
            mothers, fathers = rng.integers(size, size=(2, size, 2)).min(axis=2)
            donated = rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1)
            children = np.where(
                rng.random((size, count, 1)) < 0.25,
                population[fathers[:, None], donated],
                population[mothers],
            )
            reach = 1 + widths[1] / 4 * (1 - generation / self.n_generations) ** 2
            nudges = rng.normal(0, reach, children.shape) * (
                rng.random((size, count, 1)) < 0.5 / count
            )
            children = children + nudges.round().astype(int)
            children = np.where(rng.random((size, count, 1)) < 0.7 / count, new_regions(), children)
            population[_ELITE:] = _repaired(children, p, *widths)[_ELITE:]
        return population[0], history


class Fitness:
    """Scores sets of regions. Prefix sums make a region cost one pass over the rows."""

    def __init__(self, X: np.ndarray, codes: np.ndarray, by_variance: bool, charge: float) -> None:
        self.charge = charge
        self.codes, self.by_variance, self.n_points = codes, by_variance, X.shape[1]
        self.sums = _prefix_sums(X, X.mean(), 1)
        self.squares = _prefix_sums(X, X.mean(), 2) if by_variance else self.sums
        self.sides = [codes == code for code in range(int(codes.max() == 1), codes.max() + 1)]

    def __call__(self, population: np.ndarray) -> np.ndarray:
        """The fitness of each set of regions: (set, region, start and stop)."""
        values = self.values(population.reshape(-1, 2))
        subsets = np.arange(values.shape[1]).reshape(population.shape[:2])
        errors, strength = np.zeros(len(subsets)), np.zeros(subsets.shape)
        for side in self.sides:
            problem = ScaledFeatures.of(values, side)
            errors += score_quickly(problem, subsets).squared_error / len(self.sides)
            t_squared = problem.gaps**2 * (len(side) - 2) * side.sum() * (1 - side.mean())
            strength = np.maximum(strength, _own_strength(problem, t_squared, subsets))
        # Luck alone reaches t^2 = 2 ln p somewhere. A region short of that must earn its place.
        shortfall = np.maximum(1 - strength / (2 * np.log(1 + self.n_points)), 0)
        return errors + self.charge / len(self.codes) * shortfall.sum(axis=1)

    def values(self, regions: np.ndarray) -> np.ndarray:
        """A column for each region."""
        starts, stops = regions.T.copy()
        means = _run_means(self.sums, starts, stops)
        if self.by_variance:
            means = _run_means(self.squares, starts, stops) - means**2
        return means.T

    def promising(self, widths: tuple[int, int]) -> np.ndarray:
        """Regions of a few widths that stand out on their own, the best of each width first."""
        found = []
        for width in np.unique(
            np.geomspace(max(widths[0], min(4, widths[1])), widths[1], 3).astype(int)
        ):
            starts = np.arange(0, self.n_points - width + 1, max(1, width // 2))
            regions = np.column_stack([starts, starts + width])
            best = rank_features(
                np.ascontiguousarray(self.values(regions)),
                self.codes,
                _PROMISING,
                "each-class-peaks",
            )
            found.append(np.resize(regions[best], (_PROMISING, 2)))
        return np.stack(found, axis=1).reshape(-1, 2)


def _own_strength(
    problem: ScaledFeatures, t_squared: np.ndarray, subsets: np.ndarray
) -> np.ndarray:
    """Each region's t^2, less the part that merely echoes a stronger neighbour."""
    residuals, t = problem.residuals.reshape(*subsets.shape, -1), np.sqrt(t_squared[subsets])
    likeness = np.abs(np.einsum("sri,sri->sr", residuals[:, :-1], residuals[:, 1:]))
    echo, left, right = np.zeros(t.shape), t[:, :-1], t[:, 1:]
    echo[:, :-1] = np.where(left < right, likeness * right, 0)
    echo[:, 1:] = np.maximum(echo[:, 1:], np.where(left >= right, likeness * left, 0))
    return np.maximum(t - echo, 0) ** 2


@kernel
def _run_means(sums: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    means = np.empty((len(starts), sums.shape[1]))
    for run in range(len(starts)):
        start, stop = starts[run], stops[run]
        for row in range(sums.shape[1]):
            means[run, row] = (sums[stop, row] - sums[start, row]) * (1 / (stop - start))
    return means


@kernel
def _prefix_sums(X: np.ndarray, origin: float, power: int) -> np.ndarray:
    sums = np.zeros((X.shape[1] + 1, len(X)))
    for point in range(X.shape[1]):
        for row in range(len(X)):
            value = X[row, point] - origin
            sums[point + 1, row] = sums[point, row] + (value if power == 1 else value * value)
    return sums


def _repaired(population: np.ndarray, p: int, narrowest: int, widest: int) -> np.ndarray:
    """Regions in order, within the axis and the allowed widths, and clear of each other."""
    count = population.shape[1]
    order = np.argsort(population[:, :, 0], axis=1, kind="stable")
    regions, free = np.take_along_axis(population, order[:, :, None], axis=1), 0
    for index in range(count):
        end = p - narrowest * (count - 1 - index)
        starts = regions[:, index, 0] = np.minimum(
            np.maximum(regions[:, index, 0], free), end - narrowest
        )
        stops = np.minimum(np.minimum(regions[:, index, 1], starts + widest), end)
        free = regions[:, index, 1] = np.maximum(stops, starts + narrowest)
    return regions
