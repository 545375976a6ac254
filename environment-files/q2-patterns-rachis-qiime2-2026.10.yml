channels:
  - https://packages.qiime2.org/qiime2/2026.10/qiime2/released
  - conda-forge
  - bioconda
dependencies:
  - rachis-qiime2
  # Through conda, so that pip has nothing to add or upgrade.
  - plotly >=5.18
  - pip
  - pip:
      - q2-patterns @ git+https://github.com/<owner>/q2-patterns.git@main
