// The log's observations, by date and priority.

import * as address from "./address.js";
import { post } from "./api.js";
import { badge, byId, callOf, details, empty, html, redraw, words } from "./dom.js";
import { redrawRows, row } from "./rows.js";
import * as source from "./source.js";
import { clock, day, number, speaker, stamp } from "./wording.js";

const PRIORITIES = ["high", "medium", "low"];

const level = (observation) => PRIORITIES.indexOf(observation.priority);
const newest = (a, b) => Date.parse(b.time) - Date.parse(a.time) || b.sources[0] - a.sources[0];
const ORDERS = {
  newest,
  oldest: (a, b) => newest(b, a),
  priority: (a, b) => day(b.time).localeCompare(day(a.time)) || level(a) - level(b) || newest(a, b),
};

const list = byId("observations");
let drawn = {};

const hidden = () => address.get("hide").split(",").filter(Boolean);

export function draw({ observations: all, pinned, version }) {
  if (list.hasChildNodes() && version === drawn.version && location.hash === drawn.hash) return;
  const wanted = address.get("filter").trim().toLowerCase();
  const found = all.filter((each) => `${speaker(each)} ${each.kind} ${each.text}`.toLowerCase().includes(wanted));
  const chips = PRIORITIES.map((priority) => chip(priority, found));
  redraw(byId("priorities"), chips);

  const left = hidden();
  const shown = found.filter((each) => !left.includes(each.priority)).sort(ORDERS[byId("order").value] ?? newest);
  const outdated = new Set(all.flatMap((each) => each.supersedes));
  const opened = address.get("observation");
  const items = (group) =>
    group.map((each) => item(each, pinned.includes(each.id), outdated.has(each.id), each.id === opened));
  const days = [...Map.groupBy(shown, (each) => day(each.time))].map(([date, group]) =>
    html(
      "section",
      { "data-key": date },
      html("h3", {}, date, html("span", { class: "quiet" }, " UTC")),
      html("ul", {}, items(group)),
    ),
  );
  const why = all.length ? "No observation matches." : "Nothing is observed yet. The Context tab shows the tail.";
  const hasNews = list.hasChildNodes() && location.hash === drawn.hash && shown[0]?.id !== drawn.first;
  redrawRows(list, days.length ? days : [empty(why)]);
  if (hasNews || !list.scrollTop) byId("newer").hidden = !list.scrollTop;
  drawn = { version, hash: location.hash, first: shown[0]?.id };
}

function chip(priority, found) {
  const isShown = !hidden().includes(priority);
  const others = hidden().filter((each) => each !== priority);
  const click = () => address.amend({ hide: String(isShown ? [...others, priority] : others) });
  const count = number(found.filter((each) => each.priority === priority).length);
  const dot = html("i", { class: "dot" });
  return html("button", { click, class: priority, "aria-pressed": isShown }, dot, `${priority} ${count}`);
}

function item(observation, isPinned, isOutdated, isOpened) {
  const { id, text, time, priority } = observation;
  // The second click of a double click would find the button turned into its opposite.
  const action = (name, label) =>
    html("button", { click: ({ detail }) => detail < 2 && edit(name, observation), tabindex: -1 }, label);
  return html(
    "li",
    { class: `${priority} ${isOutdated ? "outdated" : ""}`, "data-key": id },
    row(
      { class: "observation", click: () => source.openObservation(observation), "aria-current": isOpened || null },
      html("i", { class: "dot", title: `${priority} priority`, role: "img" }),
      html("span", { class: "clock" }, clock(time)),
      html(
        "span",
        { class: "body" },
        callOf(observation),
        words(text),
        isPinned && badge("pinned"),
        isOutdated && badge("out of date", "plain"),
        details(facts(observation)),
      ),
    ),
    html(
      "span",
      { class: "actions writes" },
      isPinned ? action("unpin", "Unpin") : action("pin", "Pin"),
      action("strike", "Strike"),
    ),
  );
}

function facts(observation) {
  const { time, until, count, sources, spans, refers_to, period, valid_until, marks } = observation;
  return [
    !callOf(observation) && speaker(observation),
    observation.kind,
    ...marks.map((mark) => mark.replace("_", " ")),
    `#${sources.slice(0, 3).join(", #")}${sources.length > 3 ? ` and ${sources.length - 3} more` : ""}`,
    spans.length === 1 && observation.actor === "tool" && source.placeOf(spans[0]),
    count > 1 && `×${number(count)}`,
    until && stamp(until) !== stamp(time) && `until ${day(until) === day(time) ? clock(until) : stamp(until)}`,
    refers_to && `refers to ${refers_to}`,
    period && `refers to ${period.first} to ${period.last}`,
    valid_until && `ends ${stamp(valid_until)}`,
    observation.remark,
  ];
}

async function edit(action, { id, text }) {
  if (action === "strike" && !confirm(`Strike this for good? Its sources can still be recalled.\n\n${text}`)) return;
  await post(action, { session: address.get("session"), observation: id });
}

byId("newer").addEventListener("click", () => list.scrollTo(0, 0));
list.addEventListener("scroll", () => list.scrollTop || (byId("newer").hidden = true));
