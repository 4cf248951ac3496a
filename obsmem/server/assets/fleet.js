// The list of sessions.

import { pause, read } from "./api.js";
import { age, byId, compression, contextTokens, counted, html, number, redraw, short, tile } from "./dom.js";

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
let order = { column: COLUMNS.at(-1), sign: -1 };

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
  // A link that is replaced between the press and the release is not followed.
  while (byId("fleet-rows").matches(":active")) await pause(50);
  draw();
}

function draw() {
  const all = [...usages.values()].filter((usage) => usage.events);
  const sum = (value) => all.reduce((total, usage) => total + value(usage), 0);
  const [raw, kept, jobs] = [sum((usage) => usage.raw_tokens), sum(contextTokens), sum((usage) => usage.pending_jobs)];
  const failing = sum((usage) => (usage.model_error ? 1 : 0));
  redraw(byId("fleet-tiles"), [
    tile(
      "Sessions",
      number(all.length),
      counted(
        sum((usage) => usage.events),
        "event",
      ),
    ),
    tile("Compression", compression(raw, kept), `${short(raw)} raw tokens in ${short(kept)}`),
    tile(
      "Jobs out",
      number(jobs),
      `in ${counted(
        sum((usage) => Math.sign(usage.pending_jobs)),
        "session",
      )}`,
      jobs ? "behind" : "",
    ),
    tile("Model failing", number(failing), "sessions observed without it", failing ? "failing" : ""),
  ]);

  const wanted = byId("fleet-filter").value.toLowerCase();
  const value = order.column[1];
  const found = all.filter((usage) => usage.session.toLowerCase().includes(wanted));
  found.sort((a, b) => order.sign * ((value(a) > value(b)) - (value(a) < value(b))));
  redraw(byId("fleet-head"), [html("tr", {}, COLUMNS.map(heading))]);
  redraw(byId("fleet-rows"), found.slice(0, MOST_ROWS).map(row));
  byId("fleet-count").textContent =
    (found.length > MOST_ROWS ? `The first ${MOST_ROWS} of ` : "") + counted(found.length, "session");
  byId("fleet-empty").hidden = all.length > 0;
}

function heading(column) {
  const isChosen = column === order.column;
  const click = () => {
    order = { column, sign: isChosen ? -order.sign : column === COLUMNS[0] ? 1 : -1 };
    draw();
  };
  const sort = isChosen ? (order.sign > 0 ? "ascending" : "descending") : null;
  return html("th", { scope: "col", "aria-sort": sort }, html("button", { click, "data-key": column[0] }, column[0]));
}

function row(usage) {
  return html(
    "tr",
    {},
    COLUMNS.map(([, value, show]) => html("td", {}, show ? show(usage) : number(value(usage)))),
  );
}

function link({ session, model_error, dead_letters }) {
  return [
    html("a", { href: `#${new URLSearchParams({ session })}`, "data-key": session }, session),
    model_error && html("span", { class: "badge failing", title: model_error }, "model failing"),
    dead_letters > 0 && html("span", { class: "badge failing" }, counted(dead_letters, "dead letter")),
  ];
}

function lag({ pending_jobs }) {
  return pending_jobs ? html("span", { class: "badge behind" }, `${counted(pending_jobs, "job")} out`) : "none";
}

byId("fleet-filter").addEventListener("input", draw);
