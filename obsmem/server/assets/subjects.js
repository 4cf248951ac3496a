// What is open now, and what has closed, each with the timeline of its states.

import * as address from "./address.js";
import { badge, byId, details, empty, html, words } from "./dom.js";
import { redrawRows, row } from "./rows.js";
import * as source from "./source.js";
import { age, counted, number, stamp } from "./wording.js";

const STATES_SHOWN = 3;
// What a kind of subject is called while it is open, and afterwards.
const LABELS = { alert: ["firing", "resolved"], look: ["errors", "clear"], order: ["order", "replaced"] };

export function draw({ timelines }) {
  const groups = Object.groupBy(timelines, ({ kind, open }) =>
    !open.length ? "closed" : kind === "order" ? kind : "open",
  );
  const section = (title, group) =>
    group && html("section", { "data-key": title }, html("h3", {}, title), group.map(subject));
  redrawRows(byId("subjects"), [
    section("Alerts and errors", groups.open) ?? empty("No alert is firing, and no tool last showed errors."),
    section("Orders in force", groups.order),
    section("Closed", groups.closed),
  ]);
}

function subject({ subject: key, kind, name, open, states }) {
  const since = open.map((each) => each.since).sort()[0];
  const latest = open
    .map((each) => each.time)
    .sort()
    .at(-1);
  const label = `${open.length > 1 ? `${number(open.length)} ` : ""}${LABELS[kind][open.length ? 0 : 1]}`;
  const steps = states.toReversed().map((line, place) => state(line, kind, kind === "order" && place === 0));
  const members = (open.length > 1 || !steps.length) && open.map(member);
  const earlier = steps.slice(STATES_SHOWN);
  return html(
    "article",
    { "data-key": key },
    html(
      "header",
      {},
      badge(label, !open.length ? "well" : kind === "order" ? "" : "failing"),
      html("strong", {}, kind === "order" ? `from ${name}` : name),
      details(
        since && `since ${stamp(since)} UTC`,
        latest && kind !== "order" && `last reported ${age(latest)}`,
        open[0]?.valid_until && `ends ${stamp(open[0].valid_until)}`,
      ),
    ),
    timeline(steps.length ? steps.slice(0, STATES_SHOWN) : members),
    earlier.length > 0 && folded(counted(earlier.length, "earlier state"), earlier),
    steps.length > 0 && members && folded(`Each of the ${number(open.length)} that are firing`, members),
  );
}

const timeline = (items) => html("ul", { class: "timeline" }, items);

const folded = (title, items) => html("details", {}, html("summary", {}, title), timeline(items));

function state(line, kind, isInForce) {
  const entry = line.state?.entry ?? line.sources.at(-1);
  const isOpen = line.state?.open ?? isInForce;
  const tone = kind === "order" ? (isOpen ? "standing" : "outdated") : isOpen ? "failing" : "well";
  const facts = [LABELS[kind][isOpen ? 0 : 1], `#${entry}`, line.count > 1 && `×${number(line.count)}`, line.remark];
  return step(entry, tone, line.until ?? line.time, line.text, facts, () => source.openObservation(line));
}

function member({ subject: key, name, text, since, entry }) {
  return step(entry, "failing", since, name, [text, `#${entry}`], () => source.openSpan({ entry }), key);
}

function step(entry, tone, time, text, facts, click, key = entry) {
  const isOpened = address.get("entry") === String(entry);
  return html(
    "li",
    { class: tone, "data-key": key },
    row(
      { click, "aria-current": isOpened || null },
      html("i", { class: "dot" }),
      html("span", { class: "body" }, words(text), details(stamp(time), facts)),
    ),
  );
}
