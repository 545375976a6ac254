"""Readable rules (Chen et al. 2019), and groups in unlabelled data (Shiokawa et al. 2018)."""
