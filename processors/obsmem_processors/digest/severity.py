"""How bad one line or value sounds."""

import re
from enum import IntEnum
from functools import lru_cache


class Severity(IntEnum):
    NONE = 0
    WARNING = 1
    TROUBLE = 2
    """Worded like a failure, without being marked as one."""
    ERROR = 3
    FATAL = 4


# Searching a line is slow, and looking up its words is not. A pattern below is tried only if the line has a word
# with one of the stems that stand here beside the pattern's severity.
_STEMS = {
    Severity.FATAL: "fatal|panic|crit|emerg|sigsegv|oomkill|segmentation|^memory",
    Severity.ERROR: "err|severe|fail|traceback|caused|exception|^ok$|undefined|exit|assert|^http$|status|^make$"
    "|^(?:get|post|put|patch|delete)$|[✕✖✗✘×❌●]",
    Severity.TROUBLE: "^err|fail|fatal|panic|exception|^(?:abort|crash|can|could|denied|refused|rejected|forbidden"
    "|timed|dead|corrupt|violat|un|found|such|space|memory|disk|oom|killed|evicted|expired|insuff|peer|segfault|broken"
    "|dumped|wrong|notready|firing|econn|enoent|eacces|etimed)|backoff|^off$|[^a-z]|fehler",
    Severity.WARNING: "warn|^(?:alert|deprecated|invalid|miss|mismatch|timeout|retry|slow|lost|degraded|throttl|pending"
    "|offline|down$|many|exceeded|exhausted|http$|status)",
}
_STEM_PATTERNS = [(severity, re.compile(stems)) for severity, stems in _STEMS.items()]
_ONLY_LETTERS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256)).lower()
_HARMLESS = re.compile(
    r"(?<![\w.:/=-])(?:0|no|without|zero) (?:tests? )?(?:errors?|fail\w*|warnings?|exceptions?)\b(?![:=]| to | in)"
    r"|(?:err(?:or)?s?|fail(?:ed|ures?)?|exception|warnings?)(?:_?count|_?code)?\"?\s?[:=]\s?"
    r"(?:(?:0|null|nil|none|false)\b(?![.:/]\d| *[a-z]{2,}(?: |$))|<nil>|\"\"|\[\])|\b(?:on|ignore)[-_]errors?"
)
PASSED = re.compile(
    r"\W*(?:PASS(?:ED)?|ok|SKIP(?:PED)?|XFAIL|RUN|OK|Subtest):?\s|\s*[✓✔√]|.* (?:\.\.\. ok$|PASSED\b|XFAIL\b)"
)
_QUIET_LEVEL = re.compile(
    r"\b(?:INFO|DEBUG|TRACE|NOTICE|Info)\b|(?:level|severity)\W{1,4}(?:info|debug|trace)|\[(?:info|debug|notice)\]"
    r"|(?:^|\d )[VDI] \w+:|^I\d{4} "
)
_FATAL = re.compile(
    r"\b(?:FATAL\b|PANIC\b|CRIT(?:ICAL)?\b|EMERG(?:ENCY)?\b|SIGSEGV|OOMKilled|Segmentation fault|Out of memory"
    r"|panicked at|(?:[Ff]atal|[Pp]anic)(?: error)?[:\]]|(?:level|severity)\W{1,4}(?:fatal|panic|crit)|Kernel panic)"
    r"|^F\d{4} "
)
_ERROR = re.compile(
    r"^(?:\s*(?:[Ee]rror |Failures?\b|not ok |[✕✖✗✘×❌] |● (?!Console))|E\d{4} |E  |(?:[\d:. -]*\d )?[EF] [\w.]+ ?:)"
    r"|(?<![\w/.-])(?:(?:ERRORS?|ERR|SEVERE|FAIL(?:ED|URES?)?|Traceback|Caused by)(?![\w/-])"
    r"|[Ee]rror(?: ?[:\[\]]| [A-Z]+\d)|undefined reference|(?:Failures|Errors): [1-9]|Assertion\b.{0,80}failed"
    r"|\d+:\d+ +error |(?<!:)[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?)\b(?!\()|make(?:\[\d+\])?: \*\*\*"
    r"|[Ee]xit(?:ed)?(?: with)?(?:[ _]?(?:[Cc]ode|[Ss]tatus))?\"?[:= ]+-?[1-9]"
    r"|(?:HTTP/[\d.]+|[Ss]tatus(?:_?[Cc]ode)?)\"?[:= ]+\"?5\d\d\b|(?:GET|POST|PUT|PATCH|DELETE) \S+ 5\d\d )"
    r"|(?:level|severity)\W{1,4}err|E(?<=\wE)(?:rror|xception)(?::|$| in )|F(?<=\wF)ailure(?::|$)"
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
_LETTER_LEVEL = re.compile(r"[EFW]\d{4} |E  |(?:[\d:. -]*\d )?[EFW] [\w.]+ ?:")
_MAY_BE_HARMLESS = re.compile(r"0|no|without|zero|nil|null|false|\"\"|\[\]|on[-_ ]e|ignore|continue")


def assess(text: str) -> tuple[Severity, int]:
    """The severity of one line, and where in it the telling word stands."""
    words = text.encode(errors="replace").translate(_ONLY_LETTERS).split()
    possible = set[Severity]().union(*filter(None, map(_possible, words)))
    if lettered := _LETTER_LEVEL.match(text):
        possible = set(Severity)
    if not possible or PASSED.match(text):
        return Severity.NONE, 0
    lower = text.lower()
    if ("err" in lower or "fail" in lower or "warn" in lower or "exce" in lower) and _MAY_BE_HARMLESS.search(lower):
        for found in _HARMLESS.finditer(lower):
            text = text[: found.start()].ljust(found.end()) + text[found.end() :]
        lower = text.lower()
    if Severity.FATAL in possible and (mark := _FATAL.search(text)):
        return Severity.FATAL, mark.start()
    if Severity.ERROR in possible and (mark := _ERROR.search(text)):
        return Severity.ERROR, mark.start()
    if Severity.TROUBLE in possible and (mark := _TROUBLE.search(lower)):
        quiet = _QUIET_LEVEL.search(text, 0, mark.start())
        return Severity.WARNING if quiet else Severity.TROUBLE, mark.start()
    if Severity.WARNING in possible and (mark := _WARNING.search(lower) or lettered):
        return Severity.WARNING, mark.start()
    return Severity.NONE, 0


@lru_cache(maxsize=8_192)
def _possible(word: bytes) -> tuple[Severity, ...]:
    text = word.decode()
    return tuple(severity for severity, stems in _STEM_PATTERNS if stems.search(text))
