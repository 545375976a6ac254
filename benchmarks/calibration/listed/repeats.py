"""The search for subjects that no id names, where they are hard to see and where there are none."""

import functools

import numpy as np

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.listed.trials import SAMPLES, Draw, as_arguments, source, subjects_of
from benchmarks.calibration.registered import call

# Real labels, which look-alikes tend to share: a data set, its label and its subjects, if any.
ONE_SAMPLE_EACH = (
    ("tasks/ravel-ethnicity", "target", None),
    ("tasks/gevers-cd-rectum", "target", None),
    ("tasks/noguera-hiv", "target", None),
    ("tasks/zeller-crc", "target", None),
    ("crc-species-multistudy", "study", None),
    ("ibd-agp", "ibd", None),
    ("ibd-halfvarson", "diagnosis", "subject"),
    ("ibd-otu-multistudy", "ibd", "subject"),
    ("infants-he", "diet", "Subject"),
    ("metabolome-sacurine", "gender", None),
)


def random_labels_differ(dataset, column, visits, seed, quick):
    (counts, metadata), rng = source(dataset), stream(seed, dataset)
    known = metadata[column].notna()
    rows, subjects = subjects_of(metadata, known, rng, SAMPLES // visits, visits, 3, column)
    arguments = as_arguments(Draw(counts[rows], rng.permutation(subjects.max() + 1)[subjects] % 2))
    tests, _ = call(
        "nonlinear associate", **arguments, permutations=99 if quick else 999, random_state=seed
    )
    return tests.overall["verdict"] == "differs"


for scenario, *study in (
    ("infants in their first year", "infants-he", "Subject", 4),
    ("infants in their first two years", "infants-ecam", "host_subject_id", 5),
    ("toddlers", "tasks/diabimmune-age", "subject", 5),
    ("dental plaque", "tasks/hmp-plaque", "subject", 4),
    ("twelve mice that share cages", "mice-parkinsons", "mouse_id", 4),
):
    listed("associate", f"No `subjects` given for {scenario}")(
        functools.partial(random_labels_differ, *study)
    )


@listed("associate")
def subjects_are_inferred(seed, quick):
    """Subjects are inferred, in ten studies with real labels and one sample a person"""
    dataset, label, subject = ONE_SAMPLE_EACH[seed % len(ONE_SAMPLE_EACH)]
    (counts, metadata), rng = source(dataset), stream(seed, dataset)
    metadata = metadata.assign(person=metadata[subject] if subject else metadata.index)
    rows, _ = subjects_of(metadata, metadata[label].notna(), rng, SAMPLES, column="person")
    classes = np.unique(metadata[label].to_numpy()[rows], return_inverse=True)[1]
    arguments = as_arguments(Draw(counts[rows], classes))
    # These answer the other questions that real labels raise, and the search does not heed them.
    arguments |= {"depth": "keep", "table_kind": "profile"}
    tests, _ = call("nonlinear associate", **arguments, permutations=99)
    return tests.record.n_repeats > 0
