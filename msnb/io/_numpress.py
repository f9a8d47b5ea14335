"""The three MS-Numpress encodings of mzML arrays (Teleman et al. 2014, MCP 13:1537)."""

import numpy as np


def linear_prediction(packed: bytes) -> np.ndarray:
    """A scale, two whole values, and then how far each lies off the line through the last two."""
    values = np.frombuffer(packed[8:16], "<u4").astype(np.int64)
    if len(values) == 2:
        steps = np.cumsum([values[1] - values[0], *_half_byte_integers(packed[16:])])
        values = np.cumsum([values[0], *steps])
    return values / _scale(packed)


def positive_integer(packed: bytes) -> np.ndarray:
    """Counts, rounded."""
    return np.array(_half_byte_integers(packed), dtype=np.int64) % 2**32


def short_logged_float(packed: bytes) -> np.ndarray:
    """A scale, and then each log(1 + value) in two bytes."""
    return np.expm1(np.frombuffer(packed[8:], "<u2") / _scale(packed))


def _scale(packed: bytes) -> float:
    return float(np.frombuffer(packed[:8], ">f8")[0])


def _half_byte_integers(packed: bytes) -> list[int]:
    """A hex digit counts a number's leading 0s (or, from 9, Fs). The rest follow, lowest first."""
    digits = packed.hex()
    numbers = []
    start = 0
    while start < len(digits):
        head = int(digits[start], 16)
        if head == 0 and start == len(digits) - 1:  # it only fills the last byte
            break
        n_stored = 8 - head if head <= 8 else 16 - head
        stored = digits[start + 1 : start + 1 + n_stored]
        if len(stored) < n_stored:
            raise ValueError("a numpress array ends within a number")
        number = int(stored[::-1] or "0", 16)
        if head > 8 or number >= 2**31:
            number -= 16**n_stored
        numbers.append(number)
        start += 1 + n_stored
    return numbers
