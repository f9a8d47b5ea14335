"""Steps that learn from the training spectra, and so are fitted inside each split."""

from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from msnb._errors import BadRowsError, NotEstimableError, check_count
from msnb._fitting import checked_rows
from msnb._medians import column_medians, fill_gaps
from msnb.parallel import blocks
from msnb.preprocessing._rowwise import Step


class ImputeMedians(Step):
    """Fill missing values with the training median of their feature, or zero if it has none."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked_rows(self, X, fitting=True, ensure_all_finite="allow-nan")
        self.medians_ = np.nan_to_num(column_medians(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = checked_rows(self, X, ensure_all_finite="allow-nan")
        return fill_gaps(X, self.medians_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NormaliseToMedian(Step):
    """Divide each spectrum by its projection on the median training spectrum."""

    def _learn(self, X: np.ndarray) -> None:
        self.profile_ = column_medians(X)
        if not self.profile_.any():
            raise NotEstimableError("The median spectrum is all zeros. Use NormaliseArea instead.")

    def factors(self, X: np.ndarray) -> np.ndarray:
        return X @ self.profile_ / (self.profile_ @ self.profile_)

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
    """Shift and stretch each spectrum, by at most `max_shift` points, onto the training median."""

    def __init__(self, max_shift: int = 20, n_segments: int = 6) -> None:
        self.max_shift, self.n_segments = max_shift, n_segments

    def _learn(self, X: np.ndarray) -> None:
        check_count("max_shift", self.max_shift)
        check_count("n_segments", self.n_segments)
        self.profile_ = column_medians(X)

    def _apply(self, X: np.ndarray) -> np.ndarray:
        points = np.arange(X.shape[1])
        return np.array([np.interp(points + self.shifts(y), points, y) for y in X])

    def shifts(self, spectrum: np.ndarray) -> np.ndarray:
        """How many points each part of the spectrum lies to the right of the median's."""
        reach, n = self.max_shift, len(spectrum)
        # Smoothed slopes are matched: a baseline would dominate heights, and noise raw slopes.
        slopes, target = (
            gaussian_filter1d(y, reach / 5, order=1) for y in (spectrum, self.profile_)
        )
        slopes = np.pad(slopes, reach)
        found = []
        for part in blocks(n, -(-n // self.n_segments)):
            match = np.correlate(slopes[part.start : part.stop + 2 * reach], target[part])
            best = int(match.argmax())
            if 0 < best < 2 * reach and match[best] > 0:
                left, top, right = match[best - 1 : best + 2]
                lag = best - reach + (left - right) / (2 * (left - 2 * top + right))
                centre = np.average(np.arange(part.start, part.stop), weights=target[part] ** 2)
                found.append((centre, lag, top**0.25))
        if not found:
            return np.zeros(n)
        centres, lags, weights = np.array(found).T
        line = np.polyfit(centres, lags, int(len(found) > 2), w=weights)
        return np.polyval(line, np.arange(n)).clip(-reach, reach)
