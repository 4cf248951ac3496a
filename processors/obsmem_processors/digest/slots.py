"""The parts that vary between the lines of one kind."""

import re
from collections import Counter
from collections.abc import Sequence

from obsmem_processors.digest.headers import Headers
from obsmem_processors.digest.lines import Lines
from obsmem_processors.digest.pieces import excerpt
from obsmem_processors.digest.values import Outlier, Values

_SEPARATORS = bytes.maketrans(b",;|=\r\n", b"      ")
_MAX_FIELDS = 100
_MAX_NOTES = 4
_NOISE = re.compile(
    r"\d:\d\d?:\d|\d{4}[-/.]\d\d[-/.]\d|[0-9a-f]{8}-|[0-9a-f]{16}|\d{10}|\w\)?\[\d+\]:?$|^\W*[A-Z][a-z]{2}$"
)
_NAME = re.compile(r"\D+|.*(?:::|[a-z]/[a-z]).*")
_FEW_IDS = 20
_FEW_NAMES = 30
_LABEL = re.compile(r"[^\W\d][\w.-]*(?=\W*$)")


def _spaced(raw: bytes) -> str:
    return raw.translate(_SEPARATORS).replace(b'":', b'" ').decode(errors="replace")


class Slots:
    def __init__(self, lines: Lines, members: Sequence[int], headers: Headers) -> None:
        self._slots: dict[tuple[int, int], Values] = {}
        self._line_count = len(members)
        self.outliers: list[tuple[int, str, Outlier]] = []
        """The index of each odd line, the label of its odd field, and what is odd about it."""
        for batch in lines.batches(members):
            raw = lines.raw(batch)
            # The mark at each line's end shows, in one comparison, whether all have as many fields.
            fields = _spaced(b" \0 ".join(raw) + b" \0").split()
            width = fields.index("\0") + 1
            if len(fields) == width * len(batch) and fields[width - 1 :: width].count("\0") == len(batch):
                columns = [fields[place::width] for place in range(min(width - 1, _MAX_FIELDS))]
                self._add(lines, batch, columns, width - 1, headers)
                continue
            rows = [_spaced(line).split() for line in raw]
            for width, count in Counter(map(len, rows)).most_common(3):
                if count > 1:
                    alike = [place for place, row in enumerate(rows) if len(row) == width]
                    columns = list(map(list, zip(*(rows[place][:_MAX_FIELDS] for place in alike), strict=True)))
                    self._add(lines, [batch[place] for place in alike], columns, width, headers)

    def _add(self, lines: Lines, batch: Sequence[int], columns: list[list[str]], width: int, headers: Headers) -> None:
        header_width = width - len(_spaced(headers.message(lines[batch[0]]).encode()).split())
        for place in range(max(header_width, 0), len(columns)):
            column = columns[place]
            if column.count(column[0]) == self._line_count or _NOISE.search(column[0]):
                continue
            if (slot := self._slots.get((width, place))) is None:
                label = _LABEL.search(columns[place - 1][0][-40:]) if place else None
                slot = self._slots[width, place] = Values(label[0] if label else "")
            self.outliers += [(batch[outlier.place], slot.label, outlier) for outlier in slot.add(column)]

    def notes(self, *, error: bool) -> list[str]:
        """A summary of each slot. For an error that lists every name, since each may be a thing that broke."""
        notes: list[str] = []
        for (width, _), slot in self._slots.items():
            if width != next(iter(self._slots))[0] or len(notes) == _MAX_NOTES:
                break
            if slot.distinct == 1:
                continue
            names = all(map(_NAME.fullmatch, slot.sample()[::2])) or (error and slot.total <= _FEW_IDS)
            names = names and (error or slot.distinct <= _FEW_NAMES)
            if summary := slot.summary(1_200 if names and error else 160 if names else 80, names=names):
                notes.append(f"{excerpt(slot.label, 30)}: {summary}" if slot.label else summary)
        return notes
