"""The compiled loops of the models that work on ranks."""

import numpy as np

from q2_patterns.runtime.kernels import kernel


@kernel
def climb(
    starts: np.ndarray,
    thresholds: np.ndarray,
    heights: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    climbed: np.ndarray,
) -> None:
    for entry in range(values.size):
        for step in range(starts[columns[entry]], starts[columns[entry] + 1]):
            passed = (values[entry] > thresholds[step]) - (thresholds[step] < 0)
            climbed[entry] += passed * heights[step]


@kernel
def flip_bits(
    starts: np.ndarray,
    thresholds: np.ndarray,
    bit_of_step: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    bits: np.ndarray,
) -> None:
    """Each step between zero and a sample's value flips that step's bit of the sample."""
    for row in range(len(bits)):
        own = bits[row]
        for entry in range(row_starts[row], row_starts[row + 1]):
            value = values[entry]
            for step in range(starts[columns[entry]], starts[columns[entry] + 1]):
                own[bit_of_step[step]] ^= (value > thresholds[step]) != (thresholds[step] < 0)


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
            count = np.uint64(0)
            for place in range(words.shape[1]):
                # The compiler turns these four lines into the processor's own count of bits.
                bits = words[row, place] ^ words[other, place]
                bits -= (bits >> np.uint64(1)) & odd
                bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
                count += ((bits + (bits >> np.uint64(4))) & nibbles) * ones >> np.uint64(56)
            counts[row, other] = counts[other, row] = count
