# The site's sidebar: headings, and under each its pages, as paths from the project's root.
# The README is the front page. Every page in docs/ must be listed, or the build fails.
Start:
  - docs/install.md
  - docs/which-method.md
  - docs/inputs.md
  - docs/study-design.md
  - docs/finishing-figures.md
Tutorials:
  - docs/tutorials/README.md
  - docs/tutorials/nonlinear.md
  - docs/tutorials/confounders.md
  - docs/tutorials/numbers.md
  - docs/tutorials/time.md
  - docs/tutorials/metabolites.md
  - docs/tutorials/propembed.md
  - docs/tutorials/rulemine.md
  - docs/tutorials/second-cohort.md
Methods:
  - docs/methods/screen.md
  - docs/methods/association.md
  - docs/methods/taxa.md
  - docs/methods/ordination.md
  - docs/methods/networks.md
  - docs/methods/relations.md
  - docs/methods/classification.md
  - docs/methods/embedding.md
  - docs/methods/interpretation.md
  - docs/methods/rules.md
  - docs/methods/unlabelled.md
Going further:
  - docs/python.md
  - docs/clusters.md
  - docs/performance.md
Reference:
  # The build writes the pages in reference/.
  - reference/nonlinear.md
  - reference/propembed.md
  - reference/rulemine.md
  - reference/estimators.md
  - docs/formats.md
  - docs/glossary.md
The project:
  - CHANGELOG.md
  - CONTRIBUTING.md
  - docs/architecture.md
