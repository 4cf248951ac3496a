"""Tells the part that a sentence plays in an investigation: a guess, a conclusion, a correction, a change, its outcome.

Only what is asserted counts. "Restarting it would help" is no change, and "the cause is probably DNS" no conclusion.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from obsmem_processors.observer.cues import FIRST_PERSON, Cue, CueText
from obsmem_processors.prose.words import listed
from obsmem_schemas.observations import Mark

_CAUSE = Cue("""
    root cause, root causes, caused, causing, the cause, real cause, likely cause, probable cause, culprit, to blame,
    the diagnosis is, in conclusion, issue is, issue was, problem is, problem was, bug is, bug was, bottleneck is,
    bottleneck was, turned out, turns out, stems from, traced it to, traced to, fix was to, causa, cause racine,
    ursache, причина, 根本原因~, 原因是~, 原因は~, 원인~""")
_BECAUSE = Cue("because, due to, that's why, which is why, porque, parce, weil, perché, потому, 因为~, 由于~, 때문~")
_CAUSE_LABEL = re.compile(r"(?:\d+\. )?(?:cause|reason|diagnosis|conclusion|verdict|found it)\b(?:[^:]{0,20}:|$)", re.I)
_OPEN = Cue("""
    unknown, unclear, not known, not yet, not clear, don't know, do not know, to find, to identify, to determine,
    to pinpoint, to understand, not find, not determine, not found, couldn't find, couldn't determine, can't tell,
    haven't found, looking for, unbekannt, unklar, desconocida, inconnue""")
_HEDGE = Cue("""
    probably, likely, maybe, perhaps, possibly, presumably, suspect, suspicion, my guess, best guess, i guess, hunch,
    unconfirmed, hypothesis, my theory, my bet, i think it, i think it's, i think the, i think this, i think that,
    i believe it, i believe it's, i believe the, might be, may be, could be, wahrscheinlich, vermutlich, vielleicht,
    probablement, peut-être, probablemente, quizás, provavelmente, probabilmente, вероятно, возможно, 可能~,
    おそらく~, たぶん~, 아마~""")
_SOFT_HEDGE = Cue("""
    seems, seem, appears, appear, looks like, suggests, suggest, suggesting, points to, possible, probable, potential,
    may, might, could, suspected, i think, i believe""")
_RETRACTION = Cue("""
    i was wrong, we were wrong, i was mistaken, my mistake, i misread, i misdiagnosed, i got that wrong,
    i stand corrected, i take that back, scratch that, that was wrong, guess was wrong, theory was wrong,
    strike that, i retract, i take it back,
    hypothesis was wrong, diagnosis was wrong, conclusion was wrong, was incorrect, red herring, ruled out, rules out,
    ich lag falsch, mich geirrt, me equivoqué, me suis trompé,
    я ошибся, 我错了~, 間違いでした~""")
_DENIAL = re.compile(
    r"(?: not|n't) (?:the (?:root |real )?(?:cause|culprit|problem|issue)"
    r"|to blame|caused by|causing|due to|because of) "
)
_SECOND_THOUGHT = re.compile(
    r" correction | (?:it|that) (?:(?:is|was) not|isn't|wasn't) .* after all "
    r"| actually (?:it's not|it is not|it isn't|it wasn't) the "
)

_OPERATED = (
    r"restarted|rebooted|redeployed|reverted|rolled (?:the )?(?:\S+ ){0,2}back|scaled|failed over|drained"
    r"|cordoned|silenced|hotfixed|downgraded"
)
_ALTERED = (
    r"set|changed|raised|lowered|increased|decreased|reduced|doubled|bumped|enabled|disabled|turned (?:\w+ )?o(?:n|ff)"
    r"|switched|applied|patched|deployed|upgraded|updated|deleted|removed|added|killed|cleared|flushed|purged|rotated"
    r"|renewed|replaced|moved|resized|stopped|paused|resumed|blocked|merged|fixed|recreated|restored|pinned|cancell?ed"
)
_OPERATING = (
    r"(?:restart|reboot|redeploy|revert|roll|scal|drain|silenc|sett|chang|rais|lower|increas|decreas|reduc|bump|enabl"
    r"|disabl|turn|switch|apply|patch|deploy|upgrad|delet|remov|add|kill|clear|flush|rotat|replac|mov)ing"
)
_OPERATION = (
    r"restart|reboot|roll-?back|revert|scale-?(?: ?up| ?out)|failover|redeploy|fix|patch|change|setting|upgrade"
)
_DOER = r"\b(?:i|we)(?:'ve| have)?(?: (?:just|also|now|then|already|finally|successfully))* "
_CHANGE = re.compile(
    rf"(?:{_DOER}|\b(?:has|have) been (?:successfully )?|^ (?:(?:ok|done|then|also|just|successfully) )*)"
    rf"(?:{_OPERATED}|{_ALTERED}) (?!out to |on to )|\b(?:i'm|i am|we're|we are)(?: now)? {_OPERATING} |\bfixed by "
    r"|\b(?:neu gestartet|zurückgerollt|redémarré|reinicié|перезапустил\w*) "
)
_WAS_OPERATED = re.compile(rf" (?:was|were) (?:{_OPERATED}) (?!by |\w+ times )")
_UNDERWAY = re.compile(r" (?:restarting|rebooting|redeploying|reverting|rolling back|scaling|silencing|draining) ")
_FINITE = Cue("is, are, was, were, has, have, takes, needs, requires, means, does, fails, failed")
_NAMES_A_CHANGE = re.compile(
    rf"^ (?:after |but |neither )?(?:{_OPERATING}|making) "
    rf"|(?:^|after|despite|since|but|neither) (?:the|an?|that) (?:\w+ )?(?:{_OPERATION})s? "
)
_TECHNICAL = re.compile(
    rf"(?:^ |{_DOER})(?:{_OPERATED}) | (?:restart(?:ing)?|roll-?back|rolling back|scale-up|root cause) "
)

_NO_HELP = re.compile(
    r"(?:n't| not| never) (?:\w+ )?(?:help|fix|work|resolve|solve|improve|clear|recover|change anything|make a)"
    r"| no (?:effect|difference|improvement|help|luck|better) | (?:changed|fixed|did) nothing | worse "
    r"| (?:neither|nothing|none) .*(?:helped|fixed|worked) | nicht geholfen | nichts gebracht | no ayudó | не помог"
)
_UNCHANGED = Cue("still, persists, persist, unchanged, no change, continues, continued, continue to, came back")
_HELPED = Cue("""
    fixed it, fixes it, fixed the, fixes the, fixed this, fixed by, that fixed, this fixed, is fixed,
    been fixed, resolved it,
    resolved the, solved it, solved the, did the trick, it helped, that helped, this helped, which helped, that worked,
    it worked, cleared it, hat geholfen, behoben, помогло""")
_BETTER = Cue("""
    helped, worked, works, resolved, recovered, mitigated, back to normal, back to baseline, back up, back online,
    healthy, gone, have stopped, errors stopped, pass, passes, passing, all good, all clear""")
_WORKS_AGAIN = re.compile(
    r" (?:work|working|succeed|succeeds|succeeding|go through|going through|responds?|responding|reachable|green)"
    r"(?: fine| normally)? (?:again|now) $"
)
# A fall is good news only of what should be low.
_EASED = re.compile(
    r" (?:latency|errors|error rate|lag|backlog|p\d\d|response times?) (?:\w+ ){0,2}"
    r"(?:dropped|fell|down to|back (?:to|under|below)|zero) "
)
_RELAPSE = re.compile(r" (?:errors?|alerts?|problem|issue|timeouts|failures) (?:(?:is|are|came) back|returned) (?!to)")
_RESERVATION = Cue("but, briefly, temporarily, partly, partially, for a while, at first")
_NEGATION = Cue("not, no, isn't, aren't, wasn't, hasn't, haven't, didn't, doesn't, don't, never, none, nothing, yet")
_UNREAL = Cue("""
    would, could, should, will, i'll, we'll, i'd, might, may, if, whether, unless, once, until, let me, hope,
    confirm that, verify, ensure, make sure""")
_PROPOSAL = Cue("""
    recommend, recommended, recommendation, recommendations, i suggest, propose, consider, you could, we could,
    we should, you should, one option, next steps, the fix is to, workaround, i'd, would""")
_PROPOSAL_LABEL = re.compile(r"(?:\d+\. )?(?:fix|solution|remediation)\b(?:[^:]{0,20}:|(?: \w+)?$)", re.IGNORECASE)
_CHANGE_VERBS = listed("restart reboot redeploy revert roll scale drain apply raise set")
_ANNOUNCING = re.compile(r" (?:i'll|i will|let me|let's|please) ")
_OPERATION_WORD = re.compile(
    rf"{_OPERATED}|{_ALTERED}|{_OPERATING}|(?:{_OPERATION})s?|rolled|failed|turned|making|gestartet"
)
_OPINING = listed("cause reason diagnosis conclusion verdict found correction after actually help").union(
    *(cue.keys for cue in (_CAUSE, _BECAUSE, _HEDGE, _RETRACTION, _HELPED))
)
_REPORT_WORDS = 12
"""A longer sentence that says "still" or "healthy", and names no change, is likely about something else."""


def marks_of(said: CueText, *, by_agent: bool, after_change: bool) -> tuple[Mark, ...]:
    """Words such as "still" and "recovered" tell an outcome only `after_change`, or beside the change's name."""
    if said.asks:
        return ()
    unreal, hedged = _UNREAL.marks(said), _HEDGE.marks(said)
    found = list(_opinion(said, by_agent=by_agent, unreal=unreal, hedged=hedged))
    outcome = None if unreal or hedged else _outcome(said, after_change)
    if _is_change(said, unreal) or (outcome and _NAMES_A_CHANGE.search(said.spaced)):
        found.append("change")
    return (*found, outcome) if outcome else tuple(found)


def speaks_of_an_operation(said: CueText) -> bool:
    """A quick test, like `may_opine`. Most sentences fail both, and need none of the slower searches."""
    return any(map(_is_operation, said.listed))


def may_opine(said: CueText) -> bool:
    return not (said.ascii and _OPINING.isdisjoint(said.words))


@lru_cache(maxsize=50_000)
def _is_operation(word: str) -> bool:
    return word in _CHANGE_VERBS or _OPERATION_WORD.fullmatch(word) is not None


def is_proposal(said: CueText) -> bool:
    if _PROPOSAL.marks(said) or said.spaced.startswith((" you can ", " we can ")) or _PROPOSAL_LABEL.match(said.text):
        return True
    return _UNREAL.marks(said) and _NAMES_A_CHANGE.match(said.spaced) is not None


def announces_change(said: CueText) -> bool:
    return not _CHANGE_VERBS.isdisjoint(said.listed[:4]) and _ANNOUNCING.match(said.spaced) is not None


def is_technical(said: CueText) -> bool:
    """Whether it has words about systems. In a chat without tools, nothing else tells an incident from small talk."""
    return _TECHNICAL.search(said.spaced) is not None


def _opinion(said: CueText, *, by_agent: bool, unreal: bool, hedged: bool) -> Iterator[Mark]:
    if not said.words.isdisjoint(("if", "whether")) and not hedged:
        return
    denial = _DENIAL.search(said.spaced)
    if _RETRACTION.marks(said) or _SECOND_THOUGHT.match(said.spaced) or (denial and not hedged):
        yield "correction"
    if denial:  # Only what follows it can name a cause.
        said = CueText(said.text, said.spaced[denial.end() :].split())
    labelled = _CAUSE_LABEL.match(said.text) is not None
    explains = labelled or _CAUSE.marks(said) or (by_agent and _gives_a_reason(said))
    if (hedged and (explains or (by_agent and not is_proposal(said)))) or (explains and _SOFT_HEDGE.marks(said)):
        yield "guess"
    elif explains and not _OPEN.marks(said) and (labelled or "root" in said.words or not unreal):
        yield "conclusion"


def _gives_a_reason(said: CueText) -> bool:
    """Whether it says why something happened. The speaker's reason for their own action does not count."""
    return _BECAUSE.marks(said) and said.words.isdisjoint(FIRST_PERSON) and not is_proposal(said)


def _is_change(said: CueText, unreal: bool) -> bool:
    if found := _CHANGE.search(said.spaced):
        imperative = found[0] == " set " and not (
            _EASED.search(said.spaced) or _HELPED.marks(said)
        )  # Its past tense looks the same.
        return not imperative and not {"if", "once", "unless", "whether"} & set(said.spaced[: found.start()].split())
    if _WAS_OPERATED.search(said.spaced):
        return not unreal
    return not unreal and _UNDERWAY.match(said.spaced) is not None and not _FINITE.marks(said)


def _outcome(said: CueText, after_change: bool) -> Mark | None:
    named = any(each.search(said.spaced) for each in (_NAMES_A_CHANGE, _CHANGE, _WAS_OPERATED))
    expected = named or (after_change and len(said.listed) <= _REPORT_WORDS and ": " not in said.text)
    if (expected or "help" in said.words) and (_NO_HELP.search(said.spaced) or _RELAPSE.search(said.spaced)):
        return "no_help"
    better = expected and (_BETTER.marks(said) or _EASED.search(said.spaced) or _WORKS_AGAIN.search(said.spaced))
    if expected and _UNCHANGED.marks(said):
        return None if better and not _NEGATION.marks(said) else "no_help"
    if _RESERVATION.marks(said):
        return None
    return "helped" if _HELPED.marks(said) or (better and not _NEGATION.marks(said)) else None
