channels:
  - https://packages.qiime2.org/qiime2/2024.10/amplicon/released
  - conda-forge
  - bioconda
dependencies:
  - qiime2-amplicon
  # Through conda, so that pip has nothing to add or upgrade.
  - plotly >=5.18,<6
  - pip
  - pip:
      - q2-patterns @ git+https://github.com/<owner>/q2-patterns.git@main
