// The list of sessions.

import * as address from "./address.js";
import { read } from "./api.js";
import { badge, byId, html, redraw, tile } from "./dom.js";
import { age, compression, contextTokens, counted, number, short, visibleName } from "./wording.js";

const MOST_ROWS = 300;

// A title, the value to sort by, and what to show if that is not the number.
const COLUMNS = [
  ["Session", (usage) => usage.session, link],
  ["Events", (usage) => usage.events],
  ["Raw tokens", (usage) => usage.raw_tokens],
  ["Context", contextTokens],
  [
    "Compression",
    (usage) => usage.raw_tokens / (contextTokens(usage) || 1),
    (usage) => compression(usage.raw_tokens, contextTokens(usage)),
  ],
  ["Unobserved", (usage) => usage.tail_tokens],
  ["Lag", (usage) => usage.pending_jobs, lag],
  // By the minute, so that busy sessions do not keep changing places.
  ["Last event", (usage) => usage.active_at?.slice(0, 16) ?? "", (usage) => age(usage.active_at)],
];

const usages = new Map();
let isComplete = false;

const order = () => ({
  column: COLUMNS.find(([title]) => title === address.get("sort")) ?? COLUMNS.at(-1),
  sign: address.get("rising") ? 1 : -1,
});

export function update(usage) {
  if (usage.version >= (usages.get(usage.session)?.version ?? -1)) usages.set(usage.session, usage);
}

export function discard() {
  usages.clear();
  isComplete = false;
}

export async function refresh() {
  if (!isComplete || byId("live").dataset.state !== "live") {
    (await read("v1/sessions", { erased: true })).forEach(update);
    isComplete = true;
  }
}

export function draw() {
  const all = [...usages.values()].filter((usage) => usage.events);
  const sum = (value) => all.reduce((total, usage) => total + value(usage), 0);
  const [raw, kept, jobs] = [sum((usage) => usage.raw_tokens), sum(contextTokens), sum((usage) => usage.pending_jobs)];
  const [events, behind] = [sum((usage) => usage.events), sum((usage) => Math.sign(usage.pending_jobs))];
  const failing = sum((usage) => (usage.model_error ? 1 : 0));
  redraw(byId("fleet-tiles"), [
    tile("Sessions", number(all.length), counted(events, "event")),
    tile("Compression", compression(raw, kept), `${short(raw)} raw tokens in ${short(kept)}`),
    tile("Jobs out", number(jobs), `in ${counted(behind, "session")}`, jobs ? "behind" : ""),
    tile("Model failing", number(failing), "sessions observed without it", failing ? "failing" : ""),
  ]);

  const wanted = address.get("name").trim().toLowerCase();
  const { column, sign } = order();
  const value = column[1];
  const found = all.filter((usage) => usage.session.toLowerCase().includes(wanted));
  found.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  redraw(byId("fleet-head"), [html("tr", {}, COLUMNS.map(heading))]);
  redraw(byId("fleet-rows"), found.slice(0, MOST_ROWS).map(row));
  byId("fleet-count").textContent =
    (found.length > MOST_ROWS ? `The first ${MOST_ROWS} of ` : "") + counted(found.length, "session");
  byId("fleet-empty").hidden = all.length > 0;
}

function heading(column) {
  const [title] = column;
  const isChosen = column === order().column;
  const isRising = order().sign > 0;
  const click = () => address.amend({ sort: title, rising: (isChosen ? !isRising : column === COLUMNS[0]) && "yes" });
  const sort = isChosen ? (isRising ? "ascending" : "descending") : null;
  return html("th", { scope: "col", "aria-sort": sort }, html("button", { click }, title));
}

function row(usage) {
  const cells = COLUMNS.map(([, value, show]) => html("td", {}, show ? show(usage) : number(value(usage))));
  return html("tr", { "data-key": usage.session }, cells);
}

function link({ session, model_error, dead_letters }) {
  return [
    html("a", { href: address.of({ session }) }, visibleName(session)),
    model_error && html("span", { class: "badge failing", title: model_error }, "model failing"),
    dead_letters > 0 && badge(counted(dead_letters, "dead letter"), "failing"),
  ];
}

function lag({ pending_jobs }) {
  return pending_jobs ? badge(`${counted(pending_jobs, "job")} out`, "behind") : "none";
}
