"""The page of `interpret`: every finding that its inputs allowed."""

from collections.abc import Sequence

from q2_patterns import __version__
from q2_patterns.report import Answer, Block, Details, Section, Stats, Text
from q2_patterns.report.run import cautions, methods_section, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.study import Record
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.reports.findings import Finding


def interpretation_page(
    embedding: Embedding, findings: Sequence[Finding], cards: Section, maps: Section
) -> list[Section]:
    n_features, n_properties = embedding.vectors.shape
    size = f"{counted(n_features, 'feature')} in {counted(n_properties, 'property', 'properties')}"
    lead, *others = [finding.answer for finding in findings] or [f"The embedding has {size}."]
    answer: list[Block] = [Answer(lead), *map(Text, others)]
    answer.append(Stats([finding.stats[0] for finding in findings]))
    records = [finding.record for finding in findings]
    own = Record().noting({"embedding": size, "embedding fingerprint": embedding.fingerprint})
    paragraph = " ".join(
        [
            f"An embedding of {size} (Tataru & David 2020) was interpreted with q2-patterns "
            f"{__version__}.",
            *(finding.methods for finding in findings if finding.methods),
        ]
    )
    citations = dict.fromkeys(["tataru2020", *(key for f in findings for key in f.citations)])
    return [
        Section("Answer", [*answer, *cautions(*records)]),
        cards,
        *(section for finding in findings for section in finding.sections),
        maps,
        _record_by_step(own, findings),
        methods_section(paragraph, "q2_propembed", list(citations)),
    ]


def _record_by_step(own: Record, findings: Sequence[Finding]) -> Section:
    """Steps read different samples, so one joint list would not say whose figure is whose."""
    section = record_section(own)
    steps = [Details(f.sections[0].title, record_section(f.record).blocks) for f in findings]
    return Section(section.title, [*section.blocks, *steps])
