// Tail and log tokens over time. A session keeps the sizes at each change of its log; between them a line is drawn.

import * as address from "./address.js";
import { byId, empty, redraw, svg } from "./dom.js";
import { number, short } from "./wording.js";

const MARGIN = { top: 10, right: 14, bottom: 20, left: 42 };
const BURST_MILLISECONDS = 60_000;

let history = [];
let usage = null;

export function show(moments, counts) {
  [history, usage] = [moments, counts];
  draw();
}

/** A time axis would pile up a replay, which takes seconds, and all that lies to one side of a long pause. */
function suitsTime(all) {
  const span = all.at(-1).time - all[0].time;
  const longestPause = Math.max(...all.slice(1).map((point, place) => point.time - all[place].time));
  return span >= BURST_MILLISECONDS && longestPause <= span / 2;
}

/** Two for each change, before and after, then the present. */
function points() {
  const all = history.flatMap((moment, step) => {
    const after = { step, time: Date.parse(moment.time), tail: moment.tail_tokens, log: moment.log_tokens };
    const before =
      moment.cause === "observation"
        ? {
            tail: after.tail + moment.replaced_tokens,
            log: Math.min(history[step - 1]?.log_tokens ?? after.log, after.log),
          }
        : { log: history[step - 1]?.log_tokens ?? moment.replaced_tokens };
    return [
      { ...after, ...before },
      { ...after, moment },
    ];
  });
  const now = {
    step: history.length,
    time: Date.parse(usage.active_at),
    tail: usage.tail_tokens,
    log: usage.observation_tokens,
  };
  let latest = 0; // Results are applied in order, but may have been made out of it.
  return [...all, now].map((point) => ({ ...point, time: (latest = Math.max(latest, point.time || 0)) }));
}

function draw() {
  const { clientWidth: width, clientHeight: height } = byId("chart");
  if (!history.length) return redraw(byId("chart"), [empty("The chart starts at the first observation.")]);
  if (!width) return;
  const all = points();
  byId("axis").value = address.get("axis") || (suitsTime(all) ? "time" : "order");
  const along = byId("axis").value === "time" ? "time" : "step";
  const [first, last] = [all[0][along], all.at(-1)[along]];
  const gap = roundStep(Math.max(4, ...all.flatMap((point) => [point.tail, point.log])) / 4);
  const levels = Math.ceil(Math.max(1, ...all.flatMap((point) => [point.tail, point.log])) / gap);
  const [left, right, floor] = [MARGIN.left + 8, width - MARGIN.right, height - MARGIN.bottom];
  const x = (point) => left + ((point[along] - first) / (last - first || 1)) * (right - left);
  const y = (tokens) => floor - (tokens / (gap * levels)) * (floor - MARGIN.top);

  const grid = Array.from({ length: levels + 1 }, (_, level) => level * gap).flatMap((tokens) => [
    svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(tokens), y2: y(tokens) }),
    svg("text", { x: MARGIN.left - 6, y: y(tokens) + 4, "text-anchor": "end" }, short(tokens)),
  ]);
  const series = ["tail", "log"].flatMap((name) => {
    const line = all.map((point) => `${x(point)},${y(point[name])}`).join(" ");
    return [
      svg("polygon", { class: name, points: `${left},${floor} ${line} ${x(all.at(-1))},${floor}` }),
      svg("polyline", { class: name, points: line }),
    ];
  });
  const marks = all.filter((point) => point.moment).map((point) => mark(point, x(point), y));
  const times = [
    svg("text", { x: left, y: height - 4 }, stamp(all[0].time)),
    svg("text", { x: right, y: height - 4, "text-anchor": "end" }, stamp(all.at(-1).time)),
  ];
  const label = `Tail and log tokens over the last ${history.length} observations and reflections`;
  redraw(byId("chart"), [svg("svg", { width, height, role: "img", "aria-label": label }, grid, series, marks, times)]);
}

function mark({ moment: { cause, replaced_tokens }, time, tail, log }, x, y) {
  const what = `${stamp(time)}\n${cause} of ${number(replaced_tokens)} tokens\ntail ${number(tail)}, log ${number(log)}`;
  const shape =
    cause === "observation"
      ? svg("circle", { cx: x, cy: y(tail), r: 3.5 })
      : svg("path", { d: `M${x},${y(log) - 6}l6,6l-6,6l-6,-6z` });
  return svg("g", { class: cause }, svg("title", {}, what), shape);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

const stamp = (time) => `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;

new ResizeObserver(draw).observe(byId("chart"));
byId("axis").addEventListener("change", () => address.amend({ axis: byId("axis").value }));
