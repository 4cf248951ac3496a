"""Secrets known by their own form: issued keys, private keys, and credentials in addresses and commands."""

import base64
import re
from collections.abc import Iterator

from obsmem_processors.redaction.rule import LINE_BREAK, Rule, Secret, read_value
from obsmem_processors.redaction.values import is_placeholder, looks_random

_PREFIXES = (
    r"sk-(?:proj-|svcacct-|admin-|ant-|or-)?|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-"
    r"|xox[abeprs]-|xapp-|AIza|GOCSPX-|ya29\.|npm_|pypi-|hf_|gsk_|xai-|pplx-|hv[sbr]\.|do[opr]_v1_|shp(?:at|ss|ca)_"
    r"|SG\.|dckr_pat_|gl(?:sa|c)_|sntry[su]_|lin_api_|ntn_|tskey-|ATATT|AGE-SECRET-KEY-|NRAK-"
    r"|hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/"
)
_WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9]m)")
_KEY = re.compile(r"[\w-]++(?>[./+][\w-]{8,}+)*+=*+", re.ASCII)
_JWT = re.compile(r"[\w-]{8,2000}+\.[\w-]*+(?>\.[\w-]*+){1,3}+", re.ASCII)
_BASE64 = re.compile(r"[A-Za-z0-9+/=]++")
_KEY_CHARS = 20_000
_KEY_TEXT = r"(?>[A-Za-z0-9+/=]|\\{1,4}/)"
# Headers or a log's prefix may stand between a key's lines. Only the last lines may be short.
_KEY_LINE = re.compile(
    rf"(?:(?!-----)(?>\\+u\w{{4}}|\\+[^/]|{_KEY_TEXT}++|.)){{0,150}}?({_KEY_TEXT}{{40,}}+)", re.DOTALL
)
_LAST_KEY_LINES = re.compile(
    rf"(?>{LINE_BREAK}|[ \t]){{1,80}}+({_KEY_TEXT}++)(?=(?>{LINE_BREAK}|[ \t]|{_KEY_TEXT}){{0,500}}+-----END)"
)
_USER = r"""[^\s/:@"'`\\<>()\[\]{},]"""
_PASSWORD = r"""[^\s"'`\\]"""
_URL_PASSWORD = re.compile(
    rf"""(?>{_USER}|@){{0,128}}+:(?!\d{{1,5}}[/?,])((?:(?!://){_PASSWORD}){{1,256}}?)@(?=[\w\[/$%{{])(?![^\s"'/,]{{0,64}}@)"""
)
_URL_TOKEN = re.compile(r"([\w-]{20,256}+):?@", re.ASCII)
_DSN_PASSWORD = re.compile(rf"(?<!{_USER}){_USER}{{1,64}}+:((?!//){_PASSWORD}+)\Z")
_PASSWORD_FLAGS = {
    "curl": r"(?:-u|--user|--proxy-user)[ =]?(?:\\*[\"'])?[^\s:\"']{0,128}:",
    "mysql": r"-p",
    "mariadb": r"-p",
    "sshpass": r"-p ?",
    "redis-cli": r"-a ",
    "docker login": r"-p ",
    "mongo": r"-p ",
}
_COMMANDS = {
    command: re.compile(rf"(?:(?!{LINE_BREAK}|[|;&]|\b(?:ssh|scp|{command})\b).){{0,300}}? {flag}")
    for command, flag in _PASSWORD_FLAGS.items()
}


def _issued_key(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    """The prefix stays, since it tells an engineer what kind of key was there."""
    start = cue.end("prefix")
    sample = _KEY.match(text, start, start + 200)
    if (
        _WORD_START.match(text, cue.start())
        and sample
        and len(sample[0]) >= 20
        and (sample[0].isalnum() or looks_random(sample[0]))
    ):
        yield Secret(start, (_KEY.match(text, start) or sample).end())


def _aws_key_id(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    if _WORD_START.match(text, cue.start()) and not text[cue.end() : cue.end() + 1].isalnum():
        yield Secret(cue.start() + len("AKIA"), cue.end())


def _jwt(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    if _WORD_START.match(text, cue.start()) and (token := _JWT.match(text, cue.start())):
        yield Secret(*token.span())


def _private_key(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    """Line by line, and with no need of the closing line, which a cut output lacks."""
    position = cue.end()
    while line := _KEY_LINE.match(text, position, position + _KEY_CHARS):
        yield Secret(*line.span(1))
        position = line.end()
    while line := _LAST_KEY_LINES.match(text, position):
        yield Secret(*line.span(1))
        position = line.end()


def _encoded_private_key(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    """A private key in base64, as a kubeconfig or a Kubernetes secret holds one."""
    if b"PRIVATE" in base64.b64decode(cue[0]) and (key := _BASE64.match(text, cue.start())):
        yield Secret(*key.span())


def _url_credentials(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    start = cue.end("scheme")
    if (token := _URL_TOKEN.match(text, start)) and looks_random(token[1]):
        yield Secret(*token.span(1))
    elif (found := _URL_PASSWORD.match(text, start)) and not is_placeholder(found[1]):
        yield Secret(*found.span(1))


def _dsn_password(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    word = re.split(r"""[\s"'`\\]""", text[max(0, cue.start() - 200) : cue.start()])[-1]
    if (found := _DSN_PASSWORD.search(word)) and not is_placeholder(found[1]):
        yield Secret(cue.start() - len(found[1]), cue.start())


def _command_password(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    flag = _COMMANDS[cue["command"]].match(text, cue.end() - 1)
    if flag and (value := read_value(text, flag.end())) and not is_placeholder(value.text):
        yield Secret(value.start, value.end)


FORMAT_RULES = (
    Rule(rf"(?P<prefix>{_PREFIXES})[A-Za-z0-9_-]{{8}}", _issued_key),
    Rule(r"A[KS]IA[A-Z0-9]{16}", _aws_key_id),
    Rule(r"eyJ[A-Za-z0-9_-]{8}", _jwt),
    Rule(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----", _private_key),
    Rule(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{26}", _encoded_private_key),
    Rule(
        r"(?P<scheme>:(?://|\\/\\/))(?:[^ \n\x22/@]{1,40}@"
        r"|[^ \n\x22/:]{0,40}:[^ \n\x22/][^ \n\x22]{5}|[A-Za-z0-9_-]{41})",
        _url_credentials,
    ),
    Rule(r"@(?:tcp[46]?|unix|cloudsql)\(", _dsn_password),
    Rule(rf"(?P<command>{'|'.join(_PASSWORD_FLAGS)})(?:dump|admin|sh)? ", _command_password),
)
