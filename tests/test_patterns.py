"""Before Python 3.11.5, as in Debian 12, `(?:a|bc)*+` may keep part of a failed round. `(?>a|bc)*+` is sound."""

import pkgutil
import re
from importlib import import_module
from re import _parser

import pytest

_ONE_STEP = {_parser.ATOMIC_GROUP, _parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY}


def is_sound(part):
    if isinstance(part, tuple) and part and part[0] is _parser.POSSESSIVE_REPEAT:
        repeated = part[1][2]
        if len(repeated) > 1 or repeated[0][0] not in _ONE_STEP:
            return False
    return all(map(is_sound, part)) if isinstance(part, tuple | list | _parser.SubPattern) else True


@pytest.mark.parametrize(("pattern", "expected"), [("x|(y(?:a|bc)*+)", False), ("(?>a|bc)*+[a-z]++", True)])
def test_the_check_tells_them_apart(pattern, expected):
    assert is_sound(_parser.parse(pattern)) == expected


@pytest.mark.parametrize("package", ["obsmem", "obsmem_processors", "obsmem_schemas", "obsmem_streams"])
def test_every_possessive_repeat_is_of_one_character_or_an_atomic_group(package):
    names = [each.name for each in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")]
    values = [value for name in names if "__main__" not in name for value in vars(import_module(name)).values()]
    patterns = [each for each in values if isinstance(each, re.Pattern)]
    assert [each.pattern for each in patterns if not is_sound(_parser.parse(each.pattern, each.flags))] == []
