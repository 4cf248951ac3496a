"""Checks what a digest's counted lines claim against the records behind them. It imports nothing of the digest."""

import re
from collections import Counter
from fnmatch import fnmatchcase

UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "": 1}
COUNTED = re.compile(r" ?(?:/\S* )?(?:L\d+ )?×(\d+) (.*)")
NUMBER = r"\d[\d.,]*\d?[a-z]*"


def size(value):
    digits, unit = re.fullmatch(r"([\d.,]+)([a-z]*)", value).groups()
    return float(digits.replace(".", "").replace(",", ".") if "," in digits else digits) * UNITS[unit]


def claims(text, names):
    """What a line says of each field: one value, or what stands in angle brackets."""
    text = re.sub(r"  \[.*| \[usually [^]]*\]", "", text)
    found = {
        name: re.search(rf'(?i)(?:\[{name}\] |\b{name}(?:="?|: ))(<[^<>]*>|[^\s"]+?(?=,? |"|$))', text)
        for name in names
    }
    return {name: each[1] for name, each in found.items() if each}


def listed(claim):
    """The values named with their counts, and how many others there are and how often each."""
    counts, others = {}, (0, None)
    for item in claim[1:-1].split(", "):
        if more := re.fullmatch(r"([\d,]+) others(?: ×(\d+) each)?", item):
            others = int(more[1].replace(",", "")), more[2] and int(more[2])
        else:
            value, _, count = item.partition(" ×")
            counts[value] = int(count or 1)
    return counts, others


def bounds(claim):
    found = re.fullmatch(rf"<({NUMBER}) to ({NUMBER})>", claim)
    return found and (size(found[1]), size(found[2]))


def allows(claim, value):
    if not claim.startswith("<"):
        return value == claim
    if ends := bounds(claim):
        return ends[0] <= size(value) <= ends[1]
    counts, (others, _) = listed(claim)
    return bool(others) or any(fnmatchcase(value or "(none)", each) for each in counts)


def faults(digest, records):
    """Each way in which a counted line is false. The second result is how many claims were checked."""
    found, checked = [], 0
    for line in digest.split("\n"):
        if not (counted := COUNTED.fullmatch(line)) or not (said := claims(counted[2], records[0])):
            continue
        meant = [each for each in records if all(allows(claim, each.get(name, "")) for name, claim in said.items())]
        if len(meant) != int(counted[1]):
            found.append(f"{len(meant)} records are as it says: {line}")
            continue
        for name, claim in said.items():
            checked += 1
            values = Counter(each.get(name) or "(none)" for each in meant)
            if claim.startswith("<") and not _sums_up(claim, values):
                found.append(f"{name} is {values.most_common(9)}: {line}")
    return found, checked


def _sums_up(claim, values):
    if ends := bounds(claim):
        low, high = min(map(size, values)), max(map(size, values))
        return low * 0.999 <= ends[0] <= low and high <= ends[1] <= high * 1.001
    counts, (others, each) = listed(claim)
    if "*" in claim:
        shapes = {shape: sum(n for value, n in values.items() if fnmatchcase(value, shape)) for shape in counts}
        return len(counts) == 1 or shapes == counts
    rest = [count for value, count in values.items() if value not in counts]
    is_named_truly = all(values[value] == count for value, count in counts.items())
    return is_named_truly and len(rest) == others and (not each or set(rest) == {each})
