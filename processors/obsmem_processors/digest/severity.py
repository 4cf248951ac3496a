"""Rates how serious a line or a value is by its words. The patterns run in Rust's engine, which has no look-around."""

import re
from enum import IntEnum

from obsmem_processors.scanning import finder


class Severity(IntEnum):
    NONE = 0
    WARNING = 1
    TROUBLE = 2
    """Worded like a failure, without being marked as one."""
    ERROR = 3
    FATAL = 4


# A word that is part of a path, a flag or an identifier tells of nothing.
_START = r"(?:^|[^0-9A-Za-z_/.#-])"
_END = r"(?:$|[^0-9A-Za-z_/.-]|\.(?:$|[^0-9A-Za-z]))"
_EDGE = r"(?-u:\b)"
_LEVEL_IS = r"(?:level|severity|lvl)[\"=: ]{1,4}"
_STATUS_IS = r"(?:(?:HTTP/[0-9.]+|[Ss]tatus(?:_?[Cc]ode)?)\"?[:= ]+\"?|(?:GET|POST|PUT|PATCH|DELETE) [^ ]+ +)"
_LETTER_LEVEL = r"(?:[0-9]{4} | [0-9A-Za-z_.]+ ?:)"

_FATAL = (
    rf"{_EDGE}(?:(?:FATAL|PANIC|CRIT(?:ICAL)?|EMERG(?:ENCY)?){_EDGE}|SIGSEGV|OOMKilled|Segmentation fault"
    rf"|Out of memory|panicked at|(?:[Ff]atal|[Pp]anic)(?: error)?[:\]]|{_LEVEL_IS}(?:fatal|panic|crit)|Kernel panic)"
    rf"|^(?:[0-9:. -]*[0-9] )?F{_LETTER_LEVEL}"
)
_OUTCOME = (
    rf"{_START}(?:[Ee]xit(?:ed|ing)?(?: with)?(?:[ _]?(?:[Cc]ode|[Ss]tatus))?\"?[:= ]+-?[1-9]"
    rf"|{_STATUS_IS}5[0-9][0-9]{_END})"
)
_ERROR = (
    rf"^[ \t]*(?:[Ee]rror |Failures?{_EDGE}|not ok |[✕✖✗✘×❌] |● [^C])|^E  "
    r"|^(?:curl: \([0-9]+\)|npm error|\(error\)) "
    rf"|^(?:[0-9:. -]*[0-9] )?E{_LETTER_LEVEL}"
    rf"|{_START}(?:(?:ERRORS?|ERR|SEVERE|FAIL(?:ED|URES?)?|Traceback|Caused by){_END}"
    r"|[Ee]rror(?: ?[:\[\]]| [A-Z]+[0-9])|undefined reference|(?:Failures|Errors): [1-9]|Assertion .{0,80}failed"
    r"|[0-9]+:[0-9]+ +error |make(?:\[[0-9]+\])?: \*\*\*)"
    rf"|(?:^|[ (,=])[1-9][0-9]* (?:[a-z]+ )?(?:failed|failing|failures?|errors?)(?:$|[ ,.;)])|{_OUTCOME}"
    rf"|{_LEVEL_IS}err|[0-9A-Za-z](?:Error|Exception)(?::|$| in )|[a-z]Failure(?::|$)"
)
_TROUBLE = (
    rf"(?i-u:{_EDGE}failed(?:sched|mount|create|attach)|back-?off{_EDGE}|errimage)|[a-z]Exception(?:$|[^A-Za-z.])"
    rf"|{_START}(?i-u:err(?:or|ors|ored)?|fail(?:s|ed|ing|ures?)?|fatal|panic|exception|abort(?:ed|ing)?|crash(?:ed)?"
    r"|can(?:not|'t)|could(?: not|n't)|unable to|denied|refused|rejected|forbidden|timed out|deadlock|deadline exceeded"
    r"|corrupt[a-z]*|violat[a-z]+|un(?:available|reachable|healthy|authorized|handled|caught|resolved|expected)"
    r"|unschedulable|have unmerged paths|merge conflict in|is undefined|not (?:found|set|defined)"
    r"|no such|no space|out of (?:memory|disk)|oom|killed|evicted|expired|insufficient"
    rf"|reset by peer|segfault|broken pipe|core dumped|went wrong|notready|firing|e(?:conn[a-z]+|noent|acces|timedout))"
    rf"{_END}|错误|失败|异常|エラー|失敗|오류|실패|[Оо]шибк|[Ff]ehler|fehlgeschlagen|[Éé]chec"
)
_WARNING = (
    rf"{_START}(?i-u:warn(?:ing)?|alert|deprecated|invalid|missing|mismatch[a-z]*|timeout|retry(?:ing)?|slow|lost"
    rf"|degraded|throttl[a-z]+|pending|offline|down|too many|exceeded|exhausted){_END}|[a-z]Warning:"
    rf"|{_STATUS_IS}4[0-9][0-9]{_END}|^(?:[0-9:. -]*[0-9] )?W{_LETTER_LEVEL}"
)
_QUIET_LEVEL = (
    rf"{_EDGE}(?:INFO|DEBUG|TRACE|NOTICE|Info){_EDGE}|{_LEVEL_IS}(?:info|debug|trace)|\[(?:info|debug|notice)\]"
    r"|(?:^|: |= )(?:note|hint|help):|^ *[0-9]* *\| "
    rf"|^(?:[0-9:. -]*[0-9] )?[VDI]{_LETTER_LEVEL}"
)
# A count of none, a setting that only says what to do about failures, a legend, a hint, and a changelog's fix.
_HARMLESS = (
    r"(?i)(?:^|[ (,])(?:0|no|without|zero) (?:tests? )?(?:errors?|fail[a-z]*|warnings?|exceptions?)(?:$|[,.;)]| [^ti])"
    r"|(?:err(?:or)?s?|fail(?:ed|ures?)?|exception|warnings?)(?:_?count|_?code)?\"? ?[:=] ?"
    r"(?:(?:0|null|nil|none|false)(?:$|[,;)}\]]|\.$| +(?:$|[^a-z ]|[a-z_]+[=:]))|<nil>|\"\"|\[\])"
    r"|(?:^|[^a-z])(?:on|ignore|max(?:imum)?|min|allow(?:ed)?)[-_ ](?:errors?|fail[a-z]*|unavailable)"
    r"|timeout\"? ?[=:]|(?:error|failure)[-_ ](?:threshold|policy|handler|page|log)"
    r"|^[^a-z0-9]*(?:errors?|fail[a-z]*) +0$|err\?=\(none\).*|^ *\(use \".*|^ *[-*] fix(?:e[ds])? .*"
)
_QUOTE = re.compile(r'"(?:[^"\\]|\\.){40,}"')
_ANY_ALARM = re.compile(r"(?i)fatal|panic|error|exception|fail|denied|refused|killed")

sounds_bad = finder("|".join([_FATAL, _ERROR, _TROUBLE, _WARNING]))
"""True of every text that `judge` finds fault with, and quicker."""
has_passed = finder(
    r"^[^0-9A-Za-z]*(?:PASS(?:ED)?|ok|SKIP(?:PED)?|XFAIL|RUN|OK|Subtest):?[ \t]|^[ \t]*[✓✔√]"
    rf"| (?:\.\.\. ok$|(?:PASSED|XFAIL|SKIPPED){_EDGE})"
)
is_quiet = finder(_QUIET_LEVEL)
has_warning_level = finder(
    rf"{_EDGE}WARN(?:ING)?{_EDGE}|{_LEVEL_IS}warn|\[warn(?:ing)?\]|^(?:[0-9:. -]*[0-9] )?W{_LETTER_LEVEL}"
)
_is_fatal, _is_error, _is_trouble, _is_warning = map(finder, (_FATAL, _ERROR, _TROUBLE, _WARNING))
_has_harmless, _without_harmless = finder(_HARMLESS), re.compile(_HARMLESS).sub


def judge(text: str) -> Severity:
    if not sounds_bad(text) or has_passed(text):
        return Severity.NONE
    if _has_harmless(text):
        text = _without_harmless(" ", text)
    if (quiet := is_quiet(text)) and '"' in text:
        # What a routine line quotes at length, such as a prompt or a query, did not happen.
        text = (
            _QUOTE.sub(lambda found: found[0] if " HTTP/" in found[0] else "", text) if text.count('"') < 99 else text
        )
    if _is_fatal(text):
        return Severity.FATAL
    if _is_error(text):
        return Severity.ERROR
    if _is_trouble(text):
        return Severity.WARNING if quiet else Severity.TROUBLE
    return Severity.WARNING if _is_warning(text) else Severity.NONE


def alarm_at(text: str) -> int:
    """Where a long text starts to tell of a failure."""
    found = _ANY_ALARM.search(text)
    return found.start() if found else 0
