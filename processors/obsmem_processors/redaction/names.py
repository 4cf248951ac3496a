"""Secrets known by the name that they are given: in assignments, headers, flags and name/value pairs."""

import re
from collections.abc import Iterator

from obsmem_processors.redaction.rule import LINE_BREAK, QUOTE, AssignedValue, Rule, Secret, read_value
from obsmem_processors.redaction.values import is_expression, is_placeholder, looks_random

_KEY_KINDS = "api|access|secret|private|signing|encryption|account|master|license|client|subscription|app|auth|routing"
# A bare PASS is left out: test runners print one on every line.
_NAME_ENDS = (
    r"pass(?:word|wd|phrase)|_pass|(?-i:[Pp]ass)|pwd|secret(?:string|_key_base)?|token|credentials?|auth|dockerconfigjson"
    rf"|(?:{_KEY_KINDS})[_. -]?key|[?&]sig|amz-signature|goog-signature"
)
_NAME = rf"(?:(?i:{_NAME_ENDS})|_KEY|[?&]key)"
_COLOUR = r"(?:(?:\x1b|\\{1,4}u001b)\[[0-9;]{0,12}m){0,2}"
_GAP = rf"(?:[ \t]|{LINE_BREAK}){{0,60}}"

_PASSWORD = re.compile(r"(?i:pass(?:word|wd|phrase)|pwd|[a-z][_.-]pass|requirepass)\Z|[a-z]Pass\Z")
_SURE = re.compile(r"(?i:(?:api|secret|access)[_. -]?key|(?:client|app|api|jwt)[_.-]?secret)\Z|_(?:SECRET|TOKEN)\Z")
_HARMLESS = re.compile(
    r"(?:page|next|continu[a-z]+|pagination|sync|cursor|resume|idempotency|cancel[a-z]*|fencing|lock|cache|public|pub"
    r"|partition|primary|foreign|sort|object|gpg|window|activity|by|com|sur)[_.-]?(?:token|key|pass)\Z|oldpwd\Z",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(
    rf"""
    (?P<quote>{QUOTE})?\]?{_COLOUR}
    (?: (?P<pair>,?{_GAP}{QUOTE}?(?i:(?:parameter)?value){QUOTE}?[ ]?[:=][ ]?)
      | (?P<sign>(?::[ ](?:str|string|String)(?=[ ]=))?[ \t]{{0,40}}(?::=|=>|[:=])(?![:=>])[ \t]{{0,40}})
        (?:[|>][+-]?{LINE_BREAK}[ ]{{1,60}})?{_COLOUR}(?:b(?=["']))?
      | (?P<tag>>)(?=[^<\s]{{1,200}}</)
      | (?P<space>,[ ]?(?={QUOTE})|,?{LINE_BREAK}[ ]{{0,60}}(?:-[ ]|(?={QUOTE}))|[ ](?:is:?[ ])?)
    )""",
    re.VERBOSE,
)
_LINE_START = re.compile(rf"(?:\A|{LINE_BREAK}|\")(?P<indent>[ \t]*)(?:- |export )?\Z")
_LINE_END = re.compile(rf'[ \t]*+(?:{LINE_BREAK}|\Z|\\*"|#)')
_LINE_OR_WORD_END = re.compile(rf'\s|{LINE_BREAK}|\Z|\\*"[,}}]')
_PROMPT = re.compile(r"(?i)pass(?:word|phrase)\b.*[ :]| .*pass(?:word|phrase)|^ ")
_VARIABLE = re.compile(r"(?i)pass|pw|secret|key|token|cred|auth|value|_|^.{,5}$")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")
_CREDENTIALS = re.compile(r"(?>[\w+/=.~:%-]|\\{1,4}/)++", re.ASCII)
_COOKIE = re.compile(r"""[ ]?([\w.-]{1,100}+)=([^\s;"'\\]*+);?""")


def _named_value(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    end = cue.end("name")
    if not (link := _AFTER_NAME.match(text, end)):
        return
    before = text[max(0, cue.start() - 80) : cue.start()]
    line = before.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")
    name = before[len(line) :] + cue["name"]
    if line.endswith("\\") and name[0] in "nrt":
        line, name = line + name[0], name[1:]
    if _HARMLESS.search(name):
        return
    in_json = bool(link["quote"] and link["sign"] and link["sign"].strip() == ":" and link["quote"].endswith('"'))
    opens = in_json and text.startswith(link["quote"], link.end())
    # A short look first, so that a long value which is no secret is not read again from each cue inside it.
    sample = read_value(text[link.end() : link.end() + 300], 0, surely_opens=opens)
    if not sample or is_placeholder(sample.text):
        return
    if not sample.quoted and (in_json or (link["pair"] and '"' in link["pair"])):
        if _PASSWORD.search(name) and (number := _NUMBER.match(text, link.end())) and len(number[0]) >= 4:
            yield Secret(*number.span(), link["quote"] or "")
        return
    after = text[link.end() + sample.end : link.end() + sample.end + 20]
    if _is_secret(name, link, sample, line, after) and (value := read_value(text, link.end(), surely_opens=opens)):
        yield Secret(value.start, value.end)


def _is_secret(name: str, link: re.Match[str], value: AssignedValue, line: str, after: str) -> bool:
    """The surer the name and the less the line looks like code or prose, the less is asked of the value."""
    sure = bool(_PASSWORD.search(name) or _SURE.search(name))
    # As in logfmt or a shell, and unlike a call's keyword argument.
    is_setting = link["sign"] == "=" and not after.startswith((",", ")", "]"))
    stands_alone = is_setting and _LINE_OR_WORD_END.match(after) and not _VARIABLE.search(value.text)
    if not value.quoted and is_expression(value.text) and not stands_alone:
        return False
    if link["space"] and not name.startswith("--"):
        return _is_spoken_secret(name, link, value, line)
    if not sure:
        if name.lower().endswith(("token", "secret")) and value.text.isalnum() and not value.text.isdigit():
            return len(value.text) >= (6 if not value.text.isalpha() else 12 if is_setting else 24)
        return len(value.text) >= 8 and looks_random(value.text)
    if link["space"]:
        return not value.text.startswith("-") and not (value.text.isalpha() and value.text.isupper())
    if value.quoted:
        return not _PROMPT.search(value.text)
    if link["pair"] or link["tag"] or is_setting or _is_unlike_a_word(value.text):
        return True
    if link["sign"] == "=":
        return name.isupper() or not _VARIABLE.search(value.text)
    # A plain word is a secret only where it has a line of a configuration file to itself.
    start = _LINE_START.search(line)
    return bool(start and _LINE_END.match(after) and not ("=" in link["sign"] and start["indent"]))


def _is_spoken_secret(name: str, link: re.Match[str], value: AssignedValue, line: str) -> bool:
    """Judges a value that follows its name with no `=` or `:`, as in prose, SQL, a Dockerfile or .netrc."""
    is_argument = bool(link["quote"]) and line.rstrip("\\\"'").endswith("(")
    if (link["quote"] or link["space"][0] != " ") and not is_argument:
        return False
    if not _PASSWORD.search(name):
        return len(value.text) >= 20 and looks_random(value.text)
    return (value.quoted and name == "PASSWORD") or (_is_unlike_a_word(value.text) and not value.text[0].isdigit())


def _is_unlike_a_word(value: str) -> bool:
    return len(value) >= 4 and (looks_random(value) or bool(re.search(r"\d|\w[!@#$%^&*+]", value)))


def _authorization(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    if not (sample := _CREDENTIALS.match(text, cue.end(), cue.end() + 200)) or is_placeholder(sample[0]):
        return
    if _NUMBER.fullmatch(sample[0]) and not cue["kind"]:
        return
    has_scheme = cue["header"] and (cue["kind"] or "").lower() in ("bearer ", "basic ", "token ", "apikey ")
    if (has_scheme and len(sample[0]) >= 8) or (len(sample[0]) >= 16 and looks_random(sample[0])):
        yield Secret(*(_CREDENTIALS.match(text, cue.end()) or sample).span())


def _cookies(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    position = cue.end()
    for _ in range(100):
        if not (cookie := _COOKIE.match(text, position, position + 4096)):
            return
        if looks_random(cookie[2]) and cookie[1].lower() not in ("path", "domain", "expires"):
            yield Secret(*cookie.span(2))
        position = cookie.end()


def _sql_password(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    if (value := read_value(text, cue.end() - 1)) and not is_placeholder(value.text):
        yield Secret(value.start, value.end)


_HEADER_SIGN = rf"{QUOTE}?\]? ?[:=,] ?\[?{QUOTE}?"

NAME_RULES = (
    Rule(
        rf"(?P<name>{_NAME})(?:[\x22'\\=>\x1b\r\n]|:[^:]|[ \t]{{1,40}}[:=]| is[ :]| [\x22'\\]| [A-Za-z]{{1,20}}[0-9])",
        _named_value,
    ),
    Rule(rf"(?P<name>--[a-z-]{{0,30}}(?:{_NAME_ENDS})|requirepass) ", _named_value),
    Rule(
        rf"(?P<header>(?i:authorization){_HEADER_SIGN})(?P<kind>[A-Za-z-]{{3,12}} )?|[Bb]earer ",
        _authorization,
    ),
    Rule(rf"(?i:cookie){_HEADER_SIGN}", _cookies),
    Rule(r"(?i:identified (?:with [a-z0-9_]{1,40} )?by) '", _sql_password),
)
