"""How bad one line or value sounds."""

import re
from enum import IntEnum


class Severity(IntEnum):
    NONE = 0
    WARNING = 1
    TROUBLE = 2
    """Worded like a failure, without being marked as one."""
    ERROR = 3
    FATAL = 4


# Nearly all lines are harmless, and this one quick search of the lower-cased line settles them.
_SUSPECT = re.compile(
    r"e(?:rr|xce|xit|xpe|xpir|merg|vict|conn|noent|acces|timed)|f(?:a[it]|orbid|ault)|w(?:arn|rong)|pani|c(?:rit|rash|an[n']|ould|orrupt|ode)"
    r"|a(?:bort|ssert|lert)|d(?:en[iy]|ead|epre|egrad|own\b|umped)|re(?:fus|ject|set by|try)|t(?:ime[d o]|raceb|hrottl|oo m)|o(?:om|ut of|ffline)"
    r"|un(?:a[buv]|def|res|hea|reac|han|cau|sch)|no(?:t | su| sp|tready)|in(?:val|suf)|k(?:ill)|s(?:ever|tatus|igse|low)|mis[sm]|lost|back-?off"
    r"|broken|violat|pending|firing|http/| [45]\d\d\b|[✕✖✗✘×●❌]|\*\*\*|错误|失败|异常|エラー|失敗|오류|실패|ошибк|fehler|échec"
)
_HARMLESS = re.compile(
    r"\b(?:0|no|without|zero) (?:\w+ )?(?:errors?|fail\w*|warnings?|exceptions?)\b(?![:=] ?[1-9])"
    r"|(?:err(?:or)?s?|fail(?:ed|ures?)?|exception|warnings?)(?:_?count|_?code)?\"?\s?[:=]\s?"
    r"(?:(?:0|null|nil|none|false)\b(?![.:]\d| *[a-z]{2,} )|<nil>|\"\"|\[\])|(?:on|ignore|continue)[-_ ]errors?",
    re.IGNORECASE,
)
_PASSED = re.compile(r"\W*(?:PASS(?:ED)?|ok|SKIP(?:PED)?|XFAIL|RUN|OK)\s|\s*[✓✔√]|.*(?:\.\.\. ok$| PASSED\b| XFAIL\b)")
_QUIET_LEVEL = re.compile(
    r"\b(?:INFO|DEBUG|TRACE|NOTICE|Info)\b|(?:level|severity)\W{1,4}(?:info|debug|trace)|\[(?:info|debug|notice)\]"
    r"|\d [VDI] \w|^I\d{4} "
)
_FATAL = re.compile(
    r"\b(?:FATAL|PANIC|CRIT(?:ICAL)?|EMERG(?:ENCY)?|SIGSEGV|OOMKilled|Segmentation fault|Out of memory|panicked at)\b"
    r"|\b(?:[Ff]atal|[Pp]anic)(?: error)?[:\]]|(?:level|severity)\W{1,4}(?:fatal|panic|crit)|Kernel panic|^F\d{4} "
)
_ERROR = re.compile(
    r"(?<![\w/.-])(?:ERRORS?|ERR|SEVERE|FAIL(?:ED|URES?)?|[Ee]rror(?= ?[:\[\]]| [A-Z]+\d)|Traceback|Caused by)(?![\w/-])"
    r"|(?:level|severity)\W{1,4}err|\w(?:Error|Exception|Failure)(?::|$| in )|^\s*(?:[Ee]rror |Failures?\b|not ok )"
    r"|\d\s+error\s|^E(?:\d{4} |  )|\d [EF] \w+:|^\s*(?:[✕✖✗✘×❌] |● (?!Console))|: \*\*\* |undefined reference"
    r"|(?<![\w.:-])[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?)\b(?!\()|(?:Failures|Errors): [1-9]"
    r"|[Ee]xit(?:ed)?(?: with)?(?:[ _]?(?:[Cc]ode|[Ss]tatus))?\"?[:= ]+-?[1-9]|\bAssertion\b.{0,80}failed"
    r"|(?:HTTP/[\d.]+\"?|[Ss]tatus(?:_?[Cc]ode)?\"?|\b(?:GET|POST|PUT|PATCH|DELETE) \S+)[:= ]+\"?5\d\d\b"
)
_TROUBLE = re.compile(
    r"(?<![\w/.-])(?:err(?:or|ors|ored)?|fail(?:s|ed|ing|ures?)?|fatal|panic|exception|abort(?:ed|ing)?|crash(?:ed)?"
    r"|can(?:not|'t)|could(?: not|n't)|unable to|denied|refused|rejected|forbidden|timed out|deadlock|deadline exceeded"
    r"|corrupt\w*|violat\w+|un(?:available|reachable|healthy|authorized|handled|caught|resolved|expected|schedulable)"
    r"|not found|no such|no space|out of (?:memory|disk)|oom|killed|evicted|expired|insufficient|reset by peer|segfault"
    r"|broken pipe|core dumped|went wrong|notready|firing|e(?:conn\w+|noent|acces|timedout))(?![\w/-]|\.\w)"
    r"|[a-z]exception\b(?!\.)|back-?off\b|errimage|\bfailed(?:sched|mount|create|attach)"
    r"|错误|失败|异常|エラー|失敗|오류|실패|ошибк|fehler|échec"
)
_WARNING = re.compile(
    r"(?<![\w/.-])(?:warn(?:ing)?|alert|deprecated|invalid|missing|mismatch\w*|timeout(?![=:])|retry(?:ing)?|slow|lost"
    r"|degraded|throttl\w+|pending|offline|down|too many|exceeded|exhausted)(?![\w/-])|\wwarning:"
    r"|(?:http/[\d.]+\"?|status\"?)[:= ]+4\d\d\b"
)
_LETTER_LEVEL = re.compile(r"[EFW]\d{4} |E  |.{0,40}\d [EFW] \w")


def assess(text: str) -> tuple[Severity, int]:
    """The severity of one line, and where in it the telling word stands."""
    lettered = _LETTER_LEVEL.match(text)
    if not lettered and not _SUSPECT.search(text.lower()):
        return Severity.NONE, 0
    if _PASSED.match(text):
        return Severity.NONE, 0
    if "0" in text or "=" in text or '"' in text or "no " in text or "-" in text or "No " in text:
        text = _HARMLESS.sub(lambda found: " " * len(found[0]), text)
    if found := _FATAL.search(text):
        return Severity.FATAL, found.start()
    if found := _ERROR.search(text):
        return Severity.ERROR, found.start()
    lower = text.lower()
    if found := _TROUBLE.search(lower):
        quiet = _QUIET_LEVEL.search(text, 0, found.start())
        return Severity.WARNING if quiet else Severity.TROUBLE, found.start()
    if found := _WARNING.search(lower) or lettered:
        return Severity.WARNING, found.start()
    return Severity.NONE, 0
