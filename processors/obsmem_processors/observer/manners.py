"""Tells the sentences that add nothing to a memory: small talk, heartbeats, and an agent's narration of its work."""

import re

from obsmem_processors.observer.cues import CueText

_GREETING = """
    hi|hey|hello|howdy|greetings|(?:good )?(?:morning|afternoon|evening|night)|good ?bye|bye|see (?:you|ya)(?: soon)?
    |take care|cheers|welcome(?: back)?|you're welcome|my pleasure|any ?time|no (?:problem|worries)|long time no \\w+
    |(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot)?(?: for (?:the|your) \\w+| for asking)?|thx|much appreciated
    |how (?:are you(?: doing)?|are things|is it going|have you been|can i (?:help|assist)(?: you)?)|how's it going
    |what's (?:up|new)|what can i do for you|(?:i'm|i am)(?: doing)? (?:fine|well|good|great|here)|and you|you too
    |(?:good|nice|great) to (?:see|meet|hear from) you|have a (?:good|great|nice|lovely) \\w+|(?:happy|glad) to help
    |hope (?:you're|you are|all is|all's)(?: doing)? (?:well|good|ok|okay)|(?:are )?you (?:still )?there
    |ok|okay|alright|sure|great|perfect|excellent|awesome|cool|nice|wow|oh|haha|lol|yay|of course|certainly|got it
    |understood|noted|will do|sounds (?:good|great)|(?:good|great|nice) (?:job|work)|ack|acknowledged|roger
    |hallo|guten (?:morgen|tag|abend)|danke(?: schön)?|vielen dank|tschüss|bonjour|salut|merci(?: beaucoup)?|hola
    |buenos días|(?:muchas )?gracias|adiós|olá|bom dia|obrigad[oa]|ciao|buongiorno|grazie|привет|спасибо|доброе утро
    |你好|谢谢|早上 好|再见|こん にち は|あり がと う|안녕하세요|감사합니다"""
_HEARTBEAT = """
    ping|pong|heartbeat(?:_ok| ok| check)?(?: \\d+)?|(?:just )?checking in|status(?: check)?|still (?:here|alive)
    |continue|go on|standing by
    |anything (?:new|to report)|any (?:news|updates?)|no (?:news|updates?|changes?|action needed)
    |nothing(?: new| else)?(?: to (?:report|do)| needs (?:your )?attention)?|no new (?:alerts|errors|issues|messages)
    |since (?:the )?last \\w+|that's all(?: for)?(?: now)?|check that everything is (?:ok|fine)
    |all(?: is)? (?:quiet|good|clear|well|fine)
    |all systems (?:normal|nominal|operational)|everything (?:is|looks) (?:fine|good|normal|quiet)"""
_ADDRESS = r"(?:there|again|all|everyone|team|folks|today|here|so far)"


def _phrases(listed: str) -> str:
    return f"(?:{''.join(map(str.strip, listed.splitlines()))})(?: {_ADDRESS})*"


_CHAT = re.compile(rf"(?:{_phrases(_GREETING)} )+")
_CHAT_OR_HEARTBEAT = re.compile(rf"(?:(?:{_phrases(_GREETING)}|{_phrases(_HEARTBEAT)}) )+")
_VOCATIVE = re.compile(r"(?:,|^(?:Hi|Hey|Hello|Thanks|Morning|Bye|Wow)) ([A-Z][a-z]+)[.!?]*$")
_MOST_WORDS = 14
_GO_AHEAD = re.compile(r" (?:yes|yep|yeah|go ahead|do it|please do|proceed|approved|confirmed|ja|oui|sí|да) ")
_REPLY = re.compile(rf"{_GO_AHEAD.pattern}| (?:ok|okay|sure|no|nope|not now|not yet|don't|nein|non|нет) ")
_REPLY_WORDS = 4

_NARRATION = re.compile(
    r" (?:(?:ok|okay|now|first|next|then|finally|great|perfect|good|so|also|and|alright|sure) )*"
    r"(?:(?:let me|let's|i'll|i will|i'm going to|i need to|we need to|i should|i'd like to|i want to)"
    r"(?: (?:now|also|first|next|then|quickly|just|try to|(?:start|begin) (?:by|with)|go ahead and))*"
    r" (?:check|look|see|find|fetch|get|gather|examin|inspect|investigat|analy[sz]|verif|confirm|search|explor|review"
    r"|read|open|view|list|quer|pull|dig|take a|run|test|understand|identif|continu|proceed|complet|summari[sz]|provid"
    r"|try|help|start|begin|mark|know|make sure|(?:updat|creat)\w+ (?:\w+ ){0,2}(?:task|todo|plan|script|test))"
    r"|(?:checking|looking|fetching|investigating|searching|preparing|proceeding|working on it|one moment) "
    r"(?!.*\b(?:shows?|showed|found|reveal\w*|is|are|was|were|i see|failed|gave|gives)\b)"
    r"|(?:would you like|do you want|is there anything else|(?:please )?let me know|feel free|if you (?:need|have) any"
    r"|if you'd like|if you want i|i hope this helps))"
)
_LATER = re.compile(r" (?:tomorrow|tonight|next week|\w+day|in \d+ \w+|at \d+|because) ")


def is_small_talk(said: CueText, *, answers: bool = False) -> bool:
    """If it `answers` a question or follows a change, "all good" is news."""
    if len(said.listed) > _MOST_WORDS or not _CHAT_OR_HEARTBEAT.match(said.spaced, 1):
        return False
    spaced = said.spaced[1:]
    if name := _VOCATIVE.search(said.text):
        spaced = spaced.removesuffix(f"{name[1].lower()} ")
    return (_CHAT if answers else _CHAT_OR_HEARTBEAT).fullmatch(spaced) is not None


def is_reply(said: CueText) -> bool:
    """A bare yes or no, which means nothing without its question."""
    return len(said.listed) <= _REPLY_WORDS and _REPLY.match(said.spaced) is not None


def is_go_ahead(said: CueText) -> bool:
    return _GO_AHEAD.match(said.spaced) is not None


def is_narration(said: CueText) -> bool:
    """An agent says what it is about to look at, or offers more. Its calls say the same. A promise for later stays."""
    return _NARRATION.match(said.spaced) is not None and not _LATER.search(said.spaced)
