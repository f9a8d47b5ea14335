"""Steps that learn from the training spectra, and so are fitted inside each split."""

import math

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from msnb._errors import BadRowsError, NotEstimableError, check_count
from msnb._fitting import checked_rows
from msnb._medians import column_medians, fill_gaps
from msnb.parallel import blocks
from msnb.preprocessing._rowwise import Step


class ImputeMedians(Step):
    """Fill missing values with the training median of their feature, or zero if it has none.

    Attributes
    ----------
    medians_ : ndarray of shape (n_features,)
    """

    def _checked(self, X: ArrayLike, fitting: bool) -> np.ndarray:
        return checked_rows(self, X, fitting, ensure_all_finite="allow-nan")

    def _learn(self, X: np.ndarray) -> None:
        self.medians_ = np.nan_to_num(column_medians(X))

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return fill_gaps(X, self.medians_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NormaliseToMedian(Step):
    """Divide each spectrum by its projection on the median training spectrum, as Wu et al. do.

    Attributes
    ----------
    profile_ : ndarray of shape (n_points,)
        The median training spectrum.
    """

    def factors(self, X: np.ndarray) -> np.ndarray:
        """Find what each spectrum is divided by.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_points)

        Returns
        -------
        ndarray of shape (n_samples,)
            The least-squares slope of each spectrum on `profile_`.
        """
        return X @ self.profile_ / (self.profile_ @ self.profile_)

    def _learn(self, X: np.ndarray) -> None:
        self.profile_ = column_medians(X)
        if not self.profile_.any():
            raise NotEstimableError("The median spectrum is all zeros. Use NormaliseArea instead.")

    def _apply(self, X: np.ndarray) -> np.ndarray:
        factors = self.factors(X)
        if (bad := factors <= 1e-9).any():
            raise BadRowsError(
                np.flatnonzero(bad).tolist(),
                "are empty or bear no likeness to the median spectrum, so they cannot be "
                "normalised. Look at them, and leave them out or narrow the range",
            )
        return X / factors[:, None]


class Align(Step):
    """Shift and stretch each spectrum onto the median training spectrum.

    Parameters
    ----------
    max_shift : int
        The furthest that any point moves, in points.
    n_segments : int
        In how many parts of the axis the shift is measured. A line is fitted through them.

    Attributes
    ----------
    profile_ : ndarray of shape (n_points,)
        The median training spectrum.
    """

    def __init__(self, max_shift: int = 20, n_segments: int = 6) -> None:
        self.max_shift = max_shift
        self.n_segments = n_segments

    def shifts(self, spectrum: np.ndarray) -> np.ndarray:
        """Measure how far a spectrum is out of line.

        Parameters
        ----------
        spectrum : ndarray of shape (n_points,)

        Returns
        -------
        ndarray of shape (n_points,)
            How many points each part of it lies to the right of the median's.
        """
        from scipy.ndimage import gaussian_filter1d  # slow to import

        reach, n_points = self.max_shift, len(spectrum)
        # Smoothed slopes are matched: a baseline would dominate heights, and noise raw slopes.
        slopes = np.pad(gaussian_filter1d(spectrum, reach / 5, order=1), reach)
        target = gaussian_filter1d(self.profile_, reach / 5, order=1)
        found = []
        for part in blocks(n_points, math.ceil(n_points / self.n_segments)):
            match = np.correlate(slopes[part.start : part.stop + 2 * reach], target[part])
            best = int(match.argmax())
            if 0 < best < 2 * reach and match[best] > 0:
                left, top, right = match[best - 1 : best + 2]
                parabolas_top = (left - right) / (2 * (left - 2 * top + right))
                centre = np.average(np.arange(part.start, part.stop), weights=target[part] ** 2)
                found.append((centre, best - reach + parabolas_top, top**0.25))
        if not found:
            return np.zeros(n_points)
        centres, lags, weights = np.array(found).T
        degree = 1 if len(found) > 2 else 0
        line = np.polyfit(centres, lags, degree, w=weights)
        return np.polyval(line, np.arange(n_points)).clip(-reach, reach)

    def _learn(self, X: np.ndarray) -> None:
        check_count("max_shift", self.max_shift)
        check_count("n_segments", self.n_segments)
        self.profile_ = column_medians(X)

    def _apply(self, X: np.ndarray) -> np.ndarray:
        points = np.arange(X.shape[1])
        return np.array([np.interp(points + self.shifts(y), points, y) for y in X])
