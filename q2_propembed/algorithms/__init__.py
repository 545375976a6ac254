"""Arrays in, small frozen dataclasses out: no QIIME 2, no files, no printing."""
