"""numba's cache of compiled code, made so that no fault in it can stop an action.

numba raises whatever it meets in a damaged file or on a full disk, and hands damaged machine
code to LLVM, which ends the process. It has no setting for either, so its classes are extended.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache


class _CheckedEntries(CompileResultCacheImpl):
    """Stores each kernel with a checksum of its machine code."""

    def reduce(self, compiled: Any) -> tuple[int, Any]:
        entry = super().reduce(compiled)
        return _checksum(entry), entry

    def rebuild(self, target_context: Any, stored: tuple[int, Any]) -> Any:
        checksum, entry = stored
        if checksum != _checksum(entry):
            raise ValueError("The stored machine code is damaged.")
        return super().rebuild(target_context, entry)


def _checksum(entry: Any) -> int:
    _name, _kind, code = entry[0]
    return zlib.crc32(b"".join(code))


class ForgivingCache(FunctionCache):
    """What cannot be read is compiled again, and what cannot be written is kept in memory."""

    _impl_class = _CheckedEntries

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            # The index is written first, and may now point to another signature's code.
            self._forget()

    def _forget(self) -> None:
        """Removes the kernel's index, which a full disk allows where rewriting it would fail."""
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()
