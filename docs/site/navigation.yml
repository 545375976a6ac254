# The site's sidebar: headings, and under each its pages, as paths from the project's root.
# The README is the front page. Every page in docs/ must be listed, or the build fails.
Start:
  - docs/install.md
  - docs/which-method.md
  - docs/tutorials/README.md
  - docs/real-study.md
  - docs/pitfalls.md
1. Import:
  - docs/importing.md
  - docs/inputs.md
  - docs/other-files.md
2. Screen:
  - docs/methods/screen.md
  - docs/study-design.md
  - docs/tutorials/confounders.md
3. Test:
  - docs/tutorials/nonlinear.md
  - docs/tutorials/numbers.md
  - docs/tutorials/time.md
  - docs/methods/association.md
  - docs/methods/taxa.md
  - docs/methods/ordination.md
  - docs/methods/unlabelled.md
4. Predict:
  - docs/tutorials/propembed.md
  - docs/tutorials/rulemine.md
  - docs/tutorials/second-cohort.md
  - docs/methods/classification.md
  - docs/methods/rules.md
  - docs/methods/embedding.md
  - docs/methods/interpretation.md
5. Relate:
  - docs/tutorials/metabolites.md
  - docs/methods/relations.md
  - docs/methods/networks.md
6. Publish:
  - docs/finishing-figures.md
  - docs/sharing.md
Going further:
  - docs/python.md
  - docs/performance.md
  - docs/clusters.md
  - docs/papers.md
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
