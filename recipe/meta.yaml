package:
  name: q2-patterns
  version: 0.3.0

source:
  path: ..

build:
  noarch: python
  script: python -m pip install . --no-deps --no-build-isolation

requirements:
  host:
    - python >=3.10
    - pip
    - setuptools >=64
  run:
    - python >=3.10
    - biom-format >=2.1.12
    - charset-normalizer >=3.0
    - h5py >=3.7
    - jinja2 >=3.0
    - networkx >=2.8
    - numba >=0.56
    - numpy >=1.23
    - pandas >=1.5
    - plotly >=5.18
    - scikit-bio >=0.5.8
    - scikit-learn >=1.2
    - scipy >=1.10
    - threadpoolctl >=3.1
    - tqdm >=4.60
    # What pip cannot supply, and setup.py therefore leaves out.
    - qiime2
    - q2-types
    - q2-sample-classifier
    - vsearch

test:
  imports:
    - qiime2.plugins.nonlinear
    - qiime2.plugins.propembed
    - qiime2.plugins.rulemine

about:
  license: BSD-3-Clause
  license_file: LICENSE
  summary: QIIME 2 plugins that find the patterns PCoA misses, and say how sure they are.
