"""Draws a report as SVG: what each strategy has cost so far, and how large its prompts are."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from obsmem.evaluation.cost import simulation as names
from obsmem.evaluation.cost.simulation import Report

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_STYLES = {
    names.FULL_UNCACHED: 'stroke="#777777" stroke-dasharray="5 4"',
    names.FULL: 'stroke="#777777"',
    names.COMPACTION_UNCACHED: 'stroke="#d55e00" stroke-dasharray="5 4"',
    names.COMPACTION: 'stroke="#d55e00"',
    names.RETRIEVAL: 'stroke="#009e73"',
    names.OBSMEM: 'stroke="#0072b2" stroke-width="3"',
}
_LEFT, _RIGHT, _PANEL_HEIGHT = 70, 640, 220
_LABEL_HEIGHT = 16


def draw(report: Report) -> str:
    bills = report.bills
    costs = {name: [*bill.running_dollars[:-1], bill.dollars] for name, bill in bills.items()}
    sizes = {name: bills[name].prompt_tokens for name in (names.FULL, names.COMPACTION, names.RETRIEVAL, names.OBSMEM)}
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 620" font-family="sans-serif" font-size="13">',
            '<rect width="900" height="620" fill="white"/>',
            *_panel("Simulated cost so far", 50, costs, lambda dollars: f"${dollars:,g}"),
            *_panel("Tokens in each prompt", 350, sizes, _short),
            _text((_LEFT + _RIGHT) / 2, 610, "The agent's calls", "middle"),
            "</svg>\n",
        ]
    )


def _panel(title: str, top: int, lines: Mapping[str, Sequence[float]], spell: Callable[[float], str]) -> Iterator[str]:
    bottom, calls = top + _PANEL_HEIGHT, max(map(len, lines.values()))
    ticks = _ticks(max(map(max, lines.values())))

    def x(call: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (call - 1) / max(calls - 1, 1)

    def y(value: float) -> float:
        return bottom - _PANEL_HEIGHT * value / ticks[-1]

    yield f'<text x="{_LEFT}" y="{top - 18}" font-size="16" font-weight="bold">{title}</text>'
    for tick in ticks:
        yield f'<path d="M{_LEFT} {y(tick):.1f}H{_RIGHT}" stroke="#e4e4e4"/>'
        yield _text(_LEFT - 8, y(tick) + 4, spell(tick), "end")
    for call in sorted({max(int(tick), 1) for tick in _ticks(calls) if tick <= calls}):
        yield _text(x(call), bottom + 18, f"{call:,}", "middle")
    for name, values in lines.items():
        points = " ".join(f"{x(call):.1f},{y(value):.1f}" for call, value in enumerate(values, 1))
        yield f'<polyline points="{points}" fill="none" stroke-linejoin="round" {_STYLES[name]}/>'
    # Each label stands by its line's end, unless the one below is in the way.
    floor: float = bottom
    for name in sorted(lines, key=lambda name: lines[name][-1]):
        level = min(y(lines[name][-1]), floor)
        floor = level - _LABEL_HEIGHT
        yield f'<path d="M{_RIGHT + 10} {level:.1f}h22" {_STYLES[name]}/>'
        yield _text(_RIGHT + 38, level + 4, name, "start")


def _ticks(most: float) -> list[float]:
    """From zero to at least `most`, in round steps."""
    most = most or 1
    unit = 10 ** math.floor(math.log10(most / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 5 * unit * factor >= most)
    return [step * number for number in range(math.ceil(most / step) + 1)]


def _short(tokens: float) -> str:
    return f"{tokens / 1_000:,g}k" if tokens >= 1_000 else f"{tokens:g}"


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'
