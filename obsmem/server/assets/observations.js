// The log's observations, by date and priority.

import { call, sessionPath } from "./api.js";
import { byId, empty, html, number, redraw } from "./dom.js";
import * as source from "./source.js";

const PRIORITIES = ["high", "medium", "low"];

const newest = (a, b) => Date.parse(b.time) - Date.parse(a.time) || b.sources[0] - a.sources[0];
const ORDERS = {
  newest,
  oldest: (a, b) => newest(b, a),
  priority: (a, b) => day(b).localeCompare(day(a)) || level(a) - level(b) || newest(a, b),
};
const day = (observation) => observation.time.slice(0, 10);
const clock = (time) => time.slice(11, 16);
const level = (observation) => PRIORITIES.indexOf(observation.priority);

const hidden = new Set();
let log = null;
let opened = null;

export function reset() {
  log = opened = null;
  byId("observation-filter").value = "";
}

export function show(latest) {
  if (latest.version === log?.version) return;
  const isNew = log === null;
  log = latest;
  draw();
  if (isNew) requestAnimationFrame(() => byId("observations").scrollTo(0, 0));
}

function draw() {
  const wanted = byId("observation-filter").value.toLowerCase();
  const all = log.blocks.flatMap((block) => block.observations);
  const found = all.filter((each) => `${speaker(each)} ${each.kind} ${each.text}`.toLowerCase().includes(wanted));
  redraw(
    byId("priorities"),
    PRIORITIES.map((priority) => chip(priority, found)),
  );
  const shown = found.filter((each) => !hidden.has(each.priority)).sort(ORDERS[byId("order").value]);
  const days = [...Map.groupBy(shown, day)].map(([date, group]) =>
    html(
      "section",
      {},
      html("h3", {}, date, html("span", { class: "quiet" }, " UTC")),
      html("ul", {}, group.map(item)),
    ),
  );
  const why = all.length ? "No observation matches." : "Nothing is observed yet. The Context tab shows the tail.";
  redraw(byId("observations"), days.length ? days : [empty(why)]);
}

function chip(priority, found) {
  const click = () => {
    if (!hidden.delete(priority)) hidden.add(priority);
    draw();
  };
  const count = number(found.filter((each) => each.priority === priority).length);
  const attributes = { click, class: priority, "aria-pressed": !hidden.has(priority), "data-key": priority };
  return html("button", attributes, html("i", { class: "dot" }), `${priority} ${count}`);
}

function item(observation) {
  const { id, text, time, until, count, sources, spans, refers_to, period, valid_until, marks = [], priority } = observation;
  const isPinned = log.pinned.includes(id);
  const details = [
    speaker(observation),
    observation.kind,
    ...marks.map((mark) => mark.replace("_", " ")),
    `#${sources.slice(0, 3).join(", #")}${sources.length > 3 ? ` and ${sources.length - 3} more` : ""}`,
    count > 1 && `×${number(count)}`,
    until && until !== time && `until ${until.startsWith(day(observation)) ? "" : until.slice(0, 10)} ${clock(until)}`,
    refers_to && `refers to ${refers_to}`,
    period && `refers to ${period.first} to ${period.last}`,
    valid_until && `ends ${valid_until.slice(0, 10)} ${clock(valid_until)}`,
    observation.remark,
  ];
  const click = () => {
    opened = id;
    draw();
    return source.open(sources, { find: text, spans });
  };
  const action = (name, label) =>
    html("button", { click: () => edit(name, observation), "data-key": `${id} ${name.slice(-3)}` }, label);
  return html(
    "li",
    { class: priority, "aria-current": id === opened ? "true" : null },
    html(
      "button",
      { class: "observation", click, "data-key": id },
      html("i", { class: "dot", title: `${priority} priority`, role: "img" }),
      html("span", { class: "clock" }, clock(time)),
      html("span", { class: "text" }, text),
      html(
        "span",
        { class: "details" },
        isPinned && html("span", { class: "badge" }, "pinned"),
        details.filter(Boolean).join(" · "),
      ),
    ),
    html(
      "span",
      { class: "actions" },
      isPinned ? action("unpin", "Unpin") : action("pin", "Pin"),
      action("strike", "Strike"),
    ),
  );
}

function speaker({ actor, tool, arguments: given, source: document }) {
  const call = tool && given != null ? `${tool}(${given})` : tool;
  return [actor === "tool" && tool ? null : actor, call, document && `(${document})`].filter(Boolean).join(" ");
}

/** The stream of changes brings the result. */
async function edit(action, { id, text }) {
  if (action === "strike" && !confirm(`Strike this for good? Its sources can still be recalled.\n\n${text}`)) return;
  await call(sessionPath(action), { session: log.session, observation: id }, { method: "POST" });
}

byId("observation-filter").addEventListener("input", draw);
byId("order").addEventListener("change", draw);
