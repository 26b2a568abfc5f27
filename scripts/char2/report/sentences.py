"""Gives each paper one sentence that a reviewer could paste: what holds, what changed, and why."""

from char2.report.outline import Judged, Section

_WHY = {  # by the cause, and the basis of its evidence
    ("hardware", "measured"): "because of the hardware, as slowing the carry-less multiplier shows",
    ("hardware", "modelled"): "because of the hardware, judging by a model of the paper's CPU",
    ("erratum", "declared"): "because of misprints",
    ("implementation", "declared"): "because our code departs from the paper",
    ("implementation", "modelled"): "because our code is unlike the authors', judging by a model of the paper's CPU",
    ("unexplained", ""): "for no reason that we could establish",
}
_MOST_HOLDING = 3  # topics that are named


def _listed(words: list[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _about(section: Section, claims: list[Judged]) -> str:
    """Names the claims by their topics, or else by their numbers."""
    topics = (next((t for t, ids in section.topics.items() if c.verdict.claim.id in ids), c.name) for c in claims)
    return _listed(list(dict.fromkeys(topics)))


def sentence(section: Section, cpu: str) -> str:
    verdicts = {claim.verdict.claim.id: claim.verdict.verdict for claim in section.claims}
    decided = [claim for claim in section.claims if claim.verdict.verdict in ("holds", "differs")]
    if not decided:
        return f"This run decides no claim of {section.cited.removesuffix('.')}."
    holding = [claim for claim in decided if not claim.cause]
    trivial = sum(claim.commentary.by_construction for claim in holding)
    whole = [topic for topic, ids in section.topics.items() if {verdicts.get(name) for name in ids} == {"holds"}]
    text = f"On {cpu}, {len(holding)} of the {len(decided)} decided claims of {section.cited} hold"
    text += f" ({trivial} by construction)" if trivial else ""
    text += f", including those on {_listed(whole[:_MOST_HOLDING])}" if whole else ""
    for key, why in _WHY.items():
        if claims := [claim for claim in decided if claim.cause and (claim.cause.kind, claim.cause.basis) == key]:
            text += f"; {len(claims)}, on {_about(section, claims)}, {'differ' if len(claims) > 1 else 'differs'} {why}"
    if undecided := len(section.claims) - len(decided):
        text += f"; {undecided} more {'are' if undecided > 1 else 'is'} undecided"
    return f"{text}."
