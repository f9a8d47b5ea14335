"""The genetic search for spectral regions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from msnb._errors import NotEstimableError, check_choice, check_count
from msnb._fitting import (
    Floats,
    Integers,
    Mask,
    UsesGroups,
    as_subjects,
    checked_classes,
    checked_rows,
)
from msnb.parallel import stop_if_abandoned
from msnb.preprocessing import checked_axis
from msnb.selection._region_fitness import Fitness
from msnb.splits import subject_means

_ELITE = 2  # the best sets, which pass unchanged to the next generation


class RegionSelector(UsesGroups, TransformerMixin, BaseEstimator):
    """Find runs of points that tell the classes apart, by a genetic search after Somorjai.

    Fitness is the squared error of leave-one-out LDA's probabilities, averaged over each class
    against the rest if there are more than two.

    Parameters
    ----------
    n_regions : int
        The most regions. Each becomes one feature.
    statistic : {"mean", "variance"}
        What is taken of each region.
    axis : array-like, optional
        The columns' positions, in whose units `table` and `axis_` are given.
    max_width : int
        The most points in a region.
    population, n_generations : int
        The sets of regions in each generation, and how many of those. More search harder.
    charge : float
        So many regions are tried that some fit by luck. So one that does not stand out on its own
        costs as much as up to this many errors.
    random_state : int, optional
        Seeds the search.

    Attributes
    ----------
    regions_ : list of (start, stop)
        Column positions, in order and not overlapping. The stop is exclusive.
    axis_ : ndarray
        The regions' centres.
    history_ : DataFrame
        The best and the median fitness in each generation. Lower is better.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((60, 200))
    >>> y = np.arange(60) % 2
    >>> X[y == 1, 80:100] += 0.7
    >>> [(start, stop)] = RegionSelector(1, random_state=0).fit(X, y).regions_
    >>> start < 90 < stop
    True
    """

    def __init__(
        self,
        n_regions: int = 5,
        statistic: str = "mean",
        axis: ArrayLike | None = None,
        max_width: int = 100,
        population: int = 100,
        n_generations: int = 60,
        charge: float = 2.0,
        random_state: int | None = None,
    ) -> None:
        self.n_regions = n_regions
        self.statistic = statistic
        self.axis = axis
        self.max_width = max_width
        self.population = population
        self.n_generations = n_generations
        self.charge = charge
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the search.

        Parameters
        ----------
        X, y : array-like
            The training spectra and their classes.
        groups : array-like, optional
            Each row's subject. A subject's rows are averaged.

        Returns
        -------
        self
        """
        check_choice("statistic", self.statistic, ("mean", "variance"))
        for name in ("n_regions", "max_width", "n_generations"):
            check_count(name, getattr(self, name))
        check_count("population", self.population, least=2 * _ELITE)
        X, codes = checked_classes(self, X, y)
        axis = checked_axis(self.axis, X)
        X, first = subject_means(X, codes, as_subjects(groups))
        n, p = X.shape
        by_variance = self.statistic == "variance"
        narrowest = 2 if by_variance else 1
        count = min(self.n_regions, p // narrowest, n - 3)
        if count < 1:
            raise NotEstimableError(
                f"Regions need 4 subjects and n_features={narrowest}; there are {n} and {p}."
            )
        widest = max(narrowest, min(self.max_width, p // count))
        fitness = Fitness(X, codes[first], by_variance, self.charge)
        rng = np.random.default_rng(self.random_state)
        promising = fitness.promising(narrowest, widest)
        breeder = _Breeder((self.population, count), p, narrowest, widest, promising, rng)
        best, history = self._evolve(breeder, fitness)
        self.regions_ = [(int(start), int(stop)) for start, stop in best]
        self.history_ = pd.DataFrame(history, columns=["best", "median"]).rename_axis("generation")
        self.limits_ = np.column_stack([axis[best[:, 0]], axis[best[:, 1] - 1]])
        self.axis_ = self.limits_.mean(axis=1)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Take the statistic of each region.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_points)
            Spectra on the axis of the training ones.

        Returns
        -------
        ndarray of shape (n_samples, n_regions)
        """
        rows = checked_rows(self, X)
        statistic = np.var if self.statistic == "variance" else np.mean
        return np.column_stack(
            [statistic(rows[:, start:stop], axis=1) for start, stop in self.regions_]
        )

    def table(self) -> pd.DataFrame:
        """List the regions.

        Returns
        -------
        DataFrame
            From and to, in the axis' own units, and the number of points.
        """
        points = [stop - start for start, stop in self.regions_]
        return pd.DataFrame(self.limits_, columns=["from", "to"]).assign(points=points)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _evolve(self, breeder: "_Breeder", fitness: Fitness) -> tuple[Integers, Floats]:
        """The best set of regions, and each generation's best and median fitness."""
        population = breeder.repaired(breeder.new_regions())
        scores = np.empty((self.n_generations, len(population)))
        for generation in range(self.n_generations):
            stop_if_abandoned()
            scores[generation] = fitness(population)
            population = population[np.argsort(scores[generation], kind="stable")]
            children = breeder.children(population, generation / self.n_generations)
            population[_ELITE:] = children[_ELITE:]
        return population[0], np.column_stack([scores.min(axis=1), np.median(scores, axis=1)])


@dataclass
class _Breeder:
    """Makes populations: arrays by set, region, and start and stop."""

    shape: tuple[int, int]  # sets and regions
    n_points: int
    narrowest: int
    widest: int
    promising: Integers  # regions, best first
    rng: np.random.Generator

    def new_regions(self) -> Integers:
        """Mostly promising ones, and the best of those most often."""
        starts = self.rng.integers(self.n_points, size=self.shape)
        widths = self.rng.integers(self.narrowest, self.widest + 1, self.shape)
        anywhere = np.dstack([starts, starts + widths])
        picks = (len(self.promising) * self.rng.random(self.shape) ** 3).astype(int)
        return np.where(self._with_chance(0.25), anywhere, self.promising[picks])

    def children(self, best_first: Integers, progress: float) -> Integers:
        """The next generation. Its edges move less as `progress` goes from 0 to 1."""
        size, count = self.shape
        # The better of two sets drawn at random becomes a parent.
        mothers, fathers = self.rng.integers(size, size=(2, size, 2)).min(axis=2)
        donated = self.rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1)
        from_father = best_first[fathers[:, None], donated]
        children = np.where(self._with_chance(0.25), from_father, best_first[mothers])
        reach = 1 + self.widest / 4 * (1 - progress) ** 2
        nudges = self.rng.normal(0, reach, children.shape).round().astype(int)
        children = np.where(self._with_chance(0.5 / count), children + nudges, children)
        children = np.where(self._with_chance(0.7 / count), self.new_regions(), children)
        return self.repaired(children)

    def repaired(self, population: Integers) -> Integers:
        """Regions in order, within the axis and the allowed widths, and clear of each other."""
        size, count = self.shape
        order = np.argsort(population[:, :, 0], axis=1, kind="stable")
        regions = population[np.arange(size)[:, None], order]
        free = np.zeros(size, dtype=int)
        for index in range(count):
            end = self.n_points - self.narrowest * (count - 1 - index)
            starts = np.minimum(np.maximum(regions[:, index, 0], free), end - self.narrowest)
            stops = np.minimum(np.minimum(regions[:, index, 1], starts + self.widest), end)
            free = np.maximum(stops, starts + self.narrowest)
            regions[:, index, 0] = starts
            regions[:, index, 1] = free
        return regions

    def _with_chance(self, chance: float) -> Mask:
        return self.rng.random((*self.shape, 1)) < chance
