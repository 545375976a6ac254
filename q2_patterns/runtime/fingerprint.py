"""Short digests, to tell whether two results rest on the same data."""

import hashlib

import numpy as np
from scipy import sparse


def fingerprint(*parts: object) -> str:
    """A short digest that changes whenever any of the parts does.

    Parameters
    ----------
    *parts : object
        Arrays, CSR matrices, and plain values whose `repr` says all there is to them.

    Returns
    -------
    str
        Sixteen hexadecimal digits.
    """
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, sparse.csr_matrix):
            part = fingerprint(part.data, part.indices.astype(np.int64), part.getnnz(1).tolist())
        if isinstance(part, np.ndarray) and part.dtype.kind in "OU":
            part = [str(text) for text in part]
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).tobytes())
        else:
            digest.update(repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:16]
