"""The compiled loops of the models that work on ranks."""

import numpy as np

from q2_patterns.runtime.kernels import kernel


@kernel
def count_steps_below(
    starts: np.ndarray,
    thresholds: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
) -> None:
    for entry in range(values.size):
        count, own = 0, thresholds[starts[columns[entry]] : starts[columns[entry] + 1]]
        for step in range(own.size):
            count += values[entry] > own[step]
        counts[entry] = count


@kernel
def flip_bits(
    starts: np.ndarray,
    thresholds: np.ndarray,
    bit_of_step: np.ndarray,
    column_starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    words: np.ndarray,
) -> None:
    """Each step between zero and a sample's value flips that step's bit. Words x samples."""
    for column in range(starts.size - 1):
        own_rows = rows[column_starts[column] : column_starts[column + 1]]
        own_values = values[column_starts[column] : column_starts[column + 1]]
        for step in range(starts[column], starts[column + 1]):
            threshold, word = thresholds[step], words[bit_of_step[step] // 64]
            place = np.uint64(bit_of_step[step] % 64)
            for entry in range(own_rows.size):
                passed = (own_values[entry] > threshold) != (threshold < 0)
                word[own_rows[entry]] ^= np.uint64(passed) << place


@kernel
def count_differing_bits(words: np.ndarray, counts: np.ndarray) -> None:
    odd, pairs, nibbles, ones = (
        np.uint64(0x5555555555555555),
        np.uint64(0x3333333333333333),
        np.uint64(0x0F0F0F0F0F0F0F0F),
        np.uint64(0x0101010101010101),
    )
    for row in range(len(words)):
        for other in range(row):
            count, own, theirs = np.uint64(0), words[row], words[other]
            for place in range(own.size):
                # The compiler turns these four lines into the processor's own count of bits.
                bits = own[place] ^ theirs[place]
                bits -= (bits >> np.uint64(1)) & odd
                bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
                count += ((bits + (bits >> np.uint64(4))) & nibbles) * ones >> np.uint64(56)
            counts[row, other] = counts[other, row] = count
