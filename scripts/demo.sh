#!/usr/bin/env bash
# Runs the three plugins on a simulated study of infants, and leaves the results in the folder given.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

echo 'The study is SIMULATED: its species are real, but its infants and their counts are not.'
python "$scripts/demo_study.py"

run qiime nonlinear screen-metadata --i-table table.qza --m-metadata-file metadata.tsv \
  --p-outcome delivery --o-columns columns.qza --o-visualization screen.qzv

# Each infant gave three samples, and one hospital has most of the caesarean births.
study=(--i-table table.qza --i-taxonomy taxonomy.qza
  --m-metadata-file metadata.tsv --m-metadata-column delivery
  --m-subjects-file metadata.tsv --m-subjects-column studyid
  --m-confounders-file confounders.tsv --p-n-jobs auto)

run qiime nonlinear explore "${study[@]}" \
  --o-pcoa ordination.qza --o-scores separability.qza --o-clusters clusters.qza \
  --o-network network.qza --o-visualization explore.qzv

run qiime propembed train-embedding --i-table table.qza --p-n-jobs auto --o-embedding embedding.qza
run qiime propembed embed --i-table table.qza --i-embedding embedding.qza \
  --o-properties properties.qza --o-matches matches.qza
run qiime propembed classify-samples "${study[@]}" --i-embedding embedding.qza \
  --o-classifier classifier.qza --o-scores classifier-scores.qza --o-visualization classify.qzv

run qiime rulemine mine-rules "${study[@]}" \
  --o-importance importance.qza --o-rules rules.qza --o-scores rule-scores.qza \
  --o-visualization rules.qzv

for report in screen explore classify rules; do
  run qiime tools export --input-path "$report.qzv" --output-path "$report"
done

printf '\nThe simulated study and its results are in %s. Open these pages in a browser:\n' "$PWD"
printf '  %s\n' "$PWD"/{screen,explore,classify,rules}/index.html
