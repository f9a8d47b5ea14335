"""How well a set of spectral regions tells the classes apart."""

import numpy as np

from msnb._fitting import Floats, Integers
from msnb.selection._loo import ScaledFeatures, score_quickly
from msnb.selection._ranking import rank_features

_PROMISING = 100  # regions of each width


class Fitness:
    """Scores sets of regions; lower is better. With prefix sums, a region is one subtraction."""

    def __init__(self, X: Floats, codes: Integers, by_variance: bool, charge: float) -> None:
        self.codes = codes
        self.charge = charge
        self.n_points = X.shape[1]
        self.sums = _prefix_sums(X, power=1)
        self.squares = _prefix_sums(X, power=2) if by_variance else None
        n_classes = codes.max() + 1
        self.sides = [codes == code for code in ([1] if n_classes == 2 else range(n_classes))]

    def __call__(self, population: Integers) -> Floats:
        """The fitness of each set of regions, from an array by set, region, and start and stop."""
        # Relatives share most of their regions, so each is worked out once.
        keys = population[:, :, 0] * (self.n_points + 1) + population[:, :, 1]
        distinct, subsets = np.unique(keys, return_inverse=True)
        subsets = subsets.reshape(keys.shape)
        values = self.values(*np.divmod(distinct, self.n_points + 1))
        errors = np.zeros(len(subsets))
        strength = np.zeros(subsets.shape)
        for side in self.sides:
            features = ScaledFeatures.of(values, side)
            errors += score_quickly(features, subsets).squared_error / len(self.sides)
            t = np.abs(features.gaps) * np.sqrt((len(side) - 2) * side.sum() * (1 - side.mean()))
            strength = np.maximum(strength, _own_strength(features.residuals[subsets], t[subsets]))
        # Luck alone reaches t^2 = 2 ln p somewhere. A region short of that must earn its place.
        shortfall = np.maximum(1 - strength / (2 * np.log(1 + self.n_points)), 0)
        return errors + self.charge / len(self.codes) * shortfall.sum(axis=1)

    def values(self, starts: Integers, stops: Integers) -> Floats:
        """A column for each region."""
        widths = (stops - starts)[:, None]
        means = self.sums[stops]
        means -= self.sums[starts]
        means *= 1 / widths
        if self.squares is None:
            return means.T
        return ((self.squares[stops] - self.squares[starts]) / widths - means**2).T

    def promising(self, narrowest: int, widest: int) -> Integers:
        """Regions of a few widths that stand out on their own, the best of each width first."""
        widths = np.geomspace(max(narrowest, min(4, widest)), widest, 3).astype(int)
        found = []
        for width in np.unique(widths):
            starts = np.arange(0, self.n_points - width + 1, max(1, width // 2))
            values = np.ascontiguousarray(self.values(starts, starts + width))
            best = starts[rank_features(values, self.codes, _PROMISING, "each-class-peaks")]
            found.append(np.resize(np.column_stack([best, best + width]), (_PROMISING, 2)))
        return np.stack(found, axis=1).reshape(-1, 2)


def _own_strength(residuals: Floats, t: Floats) -> Floats:
    """Each region's t^2, less the part that merely echoes a stronger neighbour in its set."""
    likeness = np.abs(np.vecdot(residuals[:, :-1], residuals[:, 1:]))
    left, right = t[:, :-1], t[:, 1:]
    echo = np.zeros(t.shape)
    echo[:, :-1] = np.where(left < right, likeness * right, 0)
    echo[:, 1:] = np.maximum(echo[:, 1:], np.where(left >= right, likeness * left, 0))
    return np.maximum(t - echo, 0) ** 2


def _prefix_sums(X: Floats, power: int) -> Floats:
    """A row for each position on the axis: every sample's sum over the points before it."""
    sums = np.zeros((X.shape[1] + 1, len(X)))
    np.subtract(X.T, X.mean(), out=sums[1:])
    if power != 1:
        sums **= power
    return sums.cumsum(axis=0, out=sums)
