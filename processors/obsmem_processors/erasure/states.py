"""Takes erased entries out of the table of latest states, and finds the lines that compared others with them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from obsmem_processors.erasure.history import SessionPast
from obsmem_processors.observer.calls import look_of
from obsmem_processors.observer.outputs import observe_outputs
from obsmem_processors.subjects.alerts import follow_alerts, subject_of
from obsmem_processors.subjects.looks import CHANGES, bounded
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import Alert, Reading, Subjects


class States:
    def __init__(self, history: SessionPast, erased: set[int]) -> None:
        self._history, self._erased = history, erased
        self._readings: dict[str, list[Reading]] = defaultdict(list)
        self._reports: list[Alert] = []
        self.quoting: set[int] = set()
        """Entries that stay, but were told with an erased call's arguments or an erased alert's labels."""
        for run in history.runs:
            if not erased.isdisjoint(run):
                self._read(history.run(run))
        known = history.job.subjects
        self._reports += (each for each in known.alerts if each.entry in erased)
        self._alerts_since: dict[str, int] = {}
        self.table = known.model_copy(update={"alerts": self._alerts(known.alerts), "looks": self._looks(known.looks)})

    def is_quoted_by(self, line: Observation) -> bool:
        if not (line.subject and line.state):
            return False
        if line.kind == "alert":  # One line counts and names all the alerts of a name, whichever it cites.
            return line.state.entry >= self._alerts_since.get(line.subject, line.state.entry + 1)
        if line.state.entry in self.quoting:
            return True
        earlier = (each for each in self._readings.get(line.subject, ()) if each.entry < line.state.entry)
        values = (value for each in earlier for fields in each.fields.values() for value in fields.values())
        return line.state.pattern == CHANGES and any(f"{value} ->" in line.text for value in values)

    def alert_line(self, subject: str) -> Observation | None:
        """How the alerts of one name stand without the erased reports."""
        lines = follow_alerts(Subjects(), [each for each in self.table.alerts if subject_of(each) == subject])[1]
        return lines[0] if lines else None

    def _read(self, entries: Sequence[Entry]) -> None:
        parts = self._history.sorted(entries)
        self._reports += (each for each in parts.alerts if each.entry in self._erased)
        for entry, call in parts.outputs:
            if entry.seq in self._erased:
                for reading in observe_outputs([(entry, call)]).readings:
                    self._readings[reading.subject] += [reading] * bool(reading.fields)
            elif call and call.entry.seq in self._erased:
                self.quoting.add(entry.seq)

    def _alerts(self, known: Sequence[Alert]) -> tuple[Alert, ...]:
        """Each alert that an erased entry reported is followed again, through its other reports."""
        first: dict[str, int] = {}
        for report in self._reports:
            first[report.key] = min(report.entry, first.get(report.key, report.entry))
        if not first:
            return tuple(known)
        runs = (self._history.sorted(self._history.run(run)).alerts for run in self._history.runs)
        others = [each for run in runs for each in run if each.key in first and each.entry not in self._erased]
        followed = follow_alerts(Subjects(), others)[0].alerts
        self.quoting.update(each.entry for each in others if each.entry > first[each.key])
        for alert in (*self._reports, *followed, *(each for each in known if each.key in first)):
            since = self._alerts_since.get(subject_of(alert), first[alert.key])
            self._alerts_since[subject_of(alert)] = min(since, first[alert.key])
        keys = {each.key for each in known}  # One that was struck or ignored stays out.
        kept = [*(each for each in known if each.key not in first), *(each for each in followed if each.key in keys)]
        return tuple(sorted(kept, key=lambda each: each.entry))

    def _looks(self, known: Sequence[Reading]) -> tuple[Reading, ...]:
        """A look whose latest reading is erased goes back to the one before."""
        kept = [each for each in known if each.entry not in self._erased and each.entry not in self.quoting]
        lost: Mapping[str, Reading] = {each.subject: each for each in known if each.entry in self._erased}
        for run in reversed(self._history.runs):
            if not lost:
                break
            outputs = self._history.sorted(
                [each for each in self._history.run(run) if each.seq not in self._erased]
            ).outputs
            found = observe_outputs([each for each in outputs if look_of(*each) in lost]).readings
            latest = {each.subject: each for each in found if each.entry not in self.quoting}
            kept += latest.values()
            lost = {subject: each for subject, each in lost.items() if subject not in latest}
        return bounded(sorted(kept, key=lambda each: each.entry))
