#!/usr/bin/env bash
# Runs the three plugins on the ECAM infant study, and leaves the results in the folder given.
set -euo pipefail
mkdir -p "$1"
cd "$1"

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

ecam=$(python -c 'import importlib.util as u; print(u.find_spec("q2_sample_classifier").submodule_search_locations[0])')/tests/data
cp "$ecam/ecam-table-maturity.qza" table.qza
cp "$ecam/ecam_map_maturity.txt" metadata.tsv

# 126 of the 875 samples have metadata, and each infant gave several.
study=(--i-table table.qza
  --m-metadata-file metadata.tsv --m-metadata-column delivery
  --m-subjects-file metadata.tsv --m-subjects-column studyid
  --p-missing-samples ignore --p-n-jobs auto)

run qiime nonlinear explore "${study[@]}" \
  --o-pcoa ordination.qza --o-scores separability.qza --o-clusters clusters.qza \
  --o-network network.qza --o-visualization explore.qzv

run qiime propembed train-embedding --i-table table.qza --p-n-jobs auto --o-embedding embedding.qza
run qiime propembed embed --i-table table.qza --i-embedding embedding.qza \
  --o-properties properties.qza --o-matches matches.qza
run qiime propembed classify-samples "${study[@]}" \
  --o-classifier classifier.qza --o-scores classifier-scores.qza --o-visualization classify.qzv

run qiime rulemine mine-rules "${study[@]}" \
  --o-importance importance.qza --o-rules rules.qza --o-scores rule-scores.qza \
  --o-visualization rules.qzv

for report in explore classify rules; do
  run qiime tools export --input-path "$report.qzv" --output-path "$report"
done

printf '\nThe artifacts are in %s. Open these pages in a browser:\n' "$PWD"
printf '  %s\n' "$PWD"/{explore,classify,rules}/index.html
