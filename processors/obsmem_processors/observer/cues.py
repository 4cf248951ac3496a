"""Tells what a sentence does: instructs, decides, asks, plans or states.

English is covered in depth and nine other languages by their plainest cues. A sentence with no cue is a statement,
which is still ranked by its words.
"""

import re

from obsmem_schemas.observations import Kind


class Cue:
    """Phrases, any of which marks a sentence. `~` ends a phrase that may be part of a longer word."""

    def __init__(self, phrases: str) -> None:
        listed = [phrase.strip() for phrase in phrases.split(",")]
        self._parts = re.compile("|".join(phrase[:-1] for phrase in listed if phrase.endswith("~")) or "(?!)")
        self._phrases: dict[str, list[str]] = {}
        for phrase in listed:
            # A set lookup of each phrase's longest word spares nearly all sentences a search.
            self._phrases.setdefault(max(phrase.split(), key=len), []).append(f" {phrase} ")
        self.keys = frozenset(self._phrases)

    def marks(self, said: "CueText") -> bool:
        if not self.keys.isdisjoint(said.words):
            for key in self.keys & said.words:
                if any(phrase in said.spaced for phrase in self._phrases[key]):
                    return True
        return not said.ascii and self._parts.search(said.text) is not None


class CueText:
    """A sentence, in the forms that cues look at."""

    __slots__ = ("ascii", "asks", "listed", "spaced", "text", "words")

    def __init__(self, text: str, words: list[str]) -> None:
        self.text = text
        self.ascii = text.isascii()
        self.asks = text.endswith(("?", "？"))
        self.listed = words
        self.words = frozenset(words)
        self.spaced = f" {' '.join(words)} "


STANDING = Cue("""
    from now on, from here on, going forward, in future, for future, henceforth, standing instruction,
    standing rule, as a rule, house rule, our policy, our rule, our convention, when asked, until further notice,
    under no circumstances, i prefer, i'd prefer, we prefer, i would prefer, my preference, call me, address me,
    you must use, you must only, you should always, you should never, must always, must never, must not,
    should always, should never, not allowed to, please always, please never, please remember, remember that i,
    remember that my, remember that we, remember that our, a partir de ahora, de ahora en adelante, prefiero,
    désormais, dorénavant, à partir de maintenant, je préfère, ab jetzt, ab sofort, von nun an, künftig,
    bitte immer, ich bevorzuge, a partir de agora, prefiro, d'ora in poi, отныне, впредь, предпочитаю, 从现在~,
    今后~, 以后请~, 以后都~, 始终~, 务必~, 永远不要~, 请记住~, 今後~, これからは~, 必ず~, 常に~, 絶対に~, 앞으로~,
    항상~, 반드시~, 절대~""")
ALWAYS_ELSEWHERE = Cue("siempre, nunca, toujours, jamais, immer, niemals, sempre, всегда, никогда")
HABITUAL = Cue("""
    always, never, whenever, every, each, by default, any time, next time, daily, weekly, monthly, quarterly, ever,
    in the future, when i ask, when you write, when you send, if i ask, reports, summaries, answers, replies,
    responses,
    format, formatted, layout, bullet points, as a table, as a list, my report, my summary""")
DECIDED = Cue("""
    decided, decision is, decision was, decision to, we agreed, agreed to, agreed that, agreed on, we chose,
    i chose, opted, settled on, let's go with, we'll go with, i'll go with, we're going with, we went with,
    approved, we will not, we won't, ruled out, signed off, decidimos, decidido, decidí, décidé, entschieden,
    beschlossen, decidi, deciso, решили, решил, решила, 决定~, 決定~, ことにし~, 결정~, 기로 했~""")
REASON = Cue("""
    because, due to, since it, since the, since they, since this, so that, the reason is, to avoid, given that,
    therefore, that's why, which is why, as it, porque, parce, weil, perché, потому, 因为~, 由于~, ため~, ので~,
    때문~""")
REPLACING = Cue("""
    instead, no longer, anymore, any more, from now on, actually, scratch that, change of plan, correction,
    rather than, en lugar de, au lieu de, stattdessen, вместо, 改为~, 代わりに~, 대신~""")
LIFTING = Cue("""
    no longer applies, no longer apply, is lifted, been lifted, freeze is over, ignore my earlier, ignore my last,
    ignore what i said, forget what i said, disregard my, disregard that, freeze has ended, ist aufgehoben""")
WANTED = Cue("""
    please, can you, could you, would you, will you, i need, we need, i want, we want, i'd like, i would like,
    we'd like, i like my, make sure, be sure, you should, should be, por favor, plaît, bitte, пожалуйста, 请~,
    ください~, 주세요~, 해줘~""")
INTENDED = Cue("i'll, we'll, i will, we will, going to, gonna, plan to, planning, let's, let me, next step, intend to")
FIRST_PERSON = frozenset({"i", "i'm", "i'll", "i've", "we", "we're", "we'll", "let's"})
OURS = Cue("we, we'll, we're, we've, let's")

_OPENER = r"(?:(?:please|and|but|also|so|then|now|just|ok|okay|yes|no|oh|important|note)[,:!]? )"
_COMMAND = re.compile(
    rf"[,:;] (?:\d+[.)] )?{_OPENER}*(?:(?P<standing>(?:always|never|do not|don['’]t)"
    r" (?!(?:\w+ed|\w{2,}ing|been|had|seen|saw|felt|feel|got|be afraid|thought|knew|mind|worry|know|think"
    r"|a|an|the|so|too|here|there|good|great|nice|happy|glad|you|i|we|give up|forget|ever forget|quit|be scared"
    r"|hesitate|stress|despair|lose (?:hope|heart)|get discouraged|miss a|say never|up|let .*\byou\b(?= down|[.!]|$)"
    r"|stop (?:dreaming|believing))\b))"
    r"|(?:add|answer|ask|avoid|book|build|cancel|change|check|compare|convert|create|delete|deploy|disable|draft|enable"
    r"|escalate|explain|find|fix|format|generate|group|ignore|implement|include|investigate|leave|list|make|move|mute"
    r"|freeze|hold|pause|route|snooze"
    r"|notify|only|open|page|put|remove|reply|respond|restart|review|roll|run|scale|send|set|show|silence|skip|sort"
    r"|stop|summari[sz]e|suppress|switch|treat|update|use|write|keep(?! (?:it )?(?:up|going|on|at)\b| \w+ing\b)) )"
)
_LABEL = re.compile(r"(?:\d+\. )?(?:decision|resolution)\b(?:[^:]{0,20}:|(?: \w+)?$)")
CLAUSE_START = rf"(?:^|[,;:.!…–—-] |\b(?:so|and) ){_OPENER}{{0,4}}(?:actually |from now on,? )?"
PERMISSION = re.compile(
    rf"{CLAUSE_START}(?:(?:you|we) (?:can|may)(?! say| not)|you(?:'re| are) (?:now )?(?:free|allowed|clear) to"
    r"|(?:it's |it is )?(?:now )?(?:ok|okay|fine|safe) (?:now )?to|feel free to|go ahead(?: and|,| with))"
    r" (?:go ahead and )?(?P<thing>(?>[^,;:!?.…]|[.:](?=\w))++)(?!\?)"
)
LIMITED = re.compile(
    r"\b(?:once|(?:this|one)(?: one| more)? time|one-(?:off|time)|exception|except|only|if|unless|when|after|until|till"
    r"|provided|as long as|for (?:now|the next|\d+|an? (?:hour|minute|day|moment))|today|tonight|tomorrow|not yet"
    r"|kidding)\b"
)
"""With one of these, a permission is an exception, or does not hold yet."""
_NOT_LIFTED = re.compile(r" (?:until|till|when|once|if|unless|after|(?:don't|not|never) (?:forget|ignore|disregard)) ")
_FOR_GOOD = re.compile(r"\b(?:now|again|go ahead)\b")
_OPERATES = re.compile(
    r"(?:now )?(?:restart|reboot|(?:re)?deploy|release|merge|push|touch|page|scale|drain|delete|roll|upgrade|migrate) "
)
_PROHIBITION = re.compile(r"(?:^|[,;:] |\b(?:but|and) )(?:please |still )?(?:never|do not|don['’]t) (?!worry)")
_OWN_RESOLVE = re.compile(
    r" (?:but |and )?(?:i'll|i will|i'm going to|i'm gonna) (?!.* (?:don't|do not|never|always) )"
)
_DESCRIBING = re.compile(r" (?:they|it|he|she)(?:'re|'s| is| are| was| were) ")
_UNDECIDED = re.compile(r"(?:n't| not| never)(?: yet| really)? (?:decided|agreed|approved|settled|signed|ruled) ")
_SHOUTED = re.compile(r"\b(?:ALWAYS|NEVER|MUST|DO NOT) ")
_RULE_LABEL = re.compile(r"(?:\w+ )?(?:rule|policy|instruction|preference|remember)s?\b[^:]{0,20}:")


def user_kind(said: CueText) -> Kind:
    if _OWN_RESOLVE.match(said.spaced) and said.words.isdisjoint(("need", "want", "expect", "so", "please")):
        return "decision" if _decides(said) or (REASON.marks(said) and OURS.marks(said)) else "plan"
    command = _COMMAND.search(f": {said.text.lower()}")
    if command and command["standing"] == "always " and _DESCRIBING.match(said.spaced):
        command = None
    wanted = command is not None or WANTED.marks(said)
    if (wanted or not said.asks) and STANDING.marks(said):
        return "instruction"
    if said.asks:
        return "instruction" if wanted and not said.words.isdisjoint(("always", "never", "whenever")) else "request"
    if (command and command["standing"]) or (wanted and HABITUAL.marks(said)) or _states_a_rule(said):
        return "instruction"
    if _decides(said) or (REASON.marks(said) and (wanted or OURS.marks(said))):
        return "decision"
    return "request" if wanted else "plan" if INTENDED.marks(said) else "statement"


def assistant_kind(said: CueText, *, working: bool) -> Kind:
    """A reason marks a decision only when the assistant is `working` on something, and not in an essay."""
    if _decides(said) or (working and REASON.marks(said) and not said.words.isdisjoint(FIRST_PERSON)):
        return "decision"
    return "plan" if INTENDED.marks(said) else "statement"


def _states_a_rule(said: CueText) -> bool:
    shouted = not said.words.isdisjoint(("always", "never", "must", "not")) and _SHOUTED.search(said.text)
    labelled = ":" in said.text and _RULE_LABEL.match(said.text.lower())
    return bool(shouted or labelled or lifts_a_rule(said)) or ALWAYS_ELSEWHERE.marks(said)


def lifts_a_rule(said: CueText) -> bool:
    if LIFTING.marks(said):
        return not _NOT_LIFTED.search(said.spaced)
    if said.words.isdisjoint(("now", "again")):
        return False
    text = said.text.lower().replace("’", "'")
    if not (found := PERMISSION.search(text)) or LIMITED.search(text) or not is_for_good(found):
        return False
    return found["thing"].endswith(("again", "again now")) or _OPERATES.match(found["thing"]) is not None


def is_for_good(permission: re.Match[str]) -> bool:
    """A bare "you can restart it" may be meant for one occasion."""
    return _FOR_GOOD.search(permission[0]) is not None


def forbids(said: CueText) -> bool:
    return _PROHIBITION.search(said.text.lower()) is not None


def _decides(said: CueText) -> bool:
    return (DECIDED.marks(said) and not _UNDECIDED.search(said.spaced)) or _LABEL.match(said.text.lower()) is not None
