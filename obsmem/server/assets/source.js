// Shows an original a page at a time, with the lines marked that an observation or a search hit came from.

import { read } from "./api.js";
import { byId, counted, empty, html, redraw, turns } from "./dom.js";

const FIND_CHARS = 1000;
const ENTRIES_TRIED = 4;
const MOST_SPANS = 50;
const WEAK_SHARE = 0.5;

const view = byId("source-lines");
const turn = turns();
let session = null;
let entries = [];
let spans = [];
let query = null;

export function reset(name) {
  session = name;
  turn();
  redraw(byId("source-entries"), []);
  say("Click an observation or a search hit to see the lines that it came from.");
}

/** Without spans it guesses, and starts with the last entry that matches well: an observation also quotes the call. */
export function open(numbers, { find, line, spans: known = [] }) {
  spans = known;
  entries = [...new Set([...numbers, ...spans.map((span) => span.entry)])].sort((a, b) => a - b);
  byId("source").scrollIntoView({ block: "nearest" });
  if (spans.length) return load(placeIn(spans[0].entry));
  const start = [...find].slice(0, FIND_CHARS).join("");
  return load(...entries.slice(-ENTRIES_TRIED).map((entry) => ({ find: start, line, match: 0, entry })));
}

function placeIn(entry) {
  const own = spans.filter((span) => span.entry === entry).slice(0, MOST_SPANS);
  return { entry, match: 0, spans: JSON.stringify(own) };
}

async function load(...candidates) {
  const isLatest = turn();
  view.ariaBusy = "true";
  const pages = await Promise.all(
    candidates.map((each) => read("inspector/original", { ...each, session }).catch((error) => error)),
  );
  if (!isLatest()) return;
  const scores = pages.map((each) => (each instanceof Error ? 0 : 0.01 + each.share_found));
  const best = scores.findLastIndex((score) => score >= Math.max(...scores) / 2);
  const page = pages[best];
  query = { ...candidates[best], session };
  redraw(byId("source-entries"), entries.map(chip));
  if (page instanceof Error) return say(page.message);
  view.ariaBusy = null;
  byId("source-bar").hidden = false;
  byId("next-match").hidden = page.matches < 2;
  const within = page.path ? ` in ${page.path}` : "";
  byId("source-summary").textContent = `${counted(page.lines, "line")}${within} · ${found(page)}`;
  redraw(view, [earlier(page, isLatest), lines(page), later(page, isLatest)]);
  const mark = view.querySelector(`[data-mark="${page.focus}"]`);
  view.scrollTop = 0;
  if (mark)
    view.scrollTop = mark.getBoundingClientRect().top - view.getBoundingClientRect().top - view.clientHeight / 3;
}

function found({ matches, lines: last, share_found }) {
  if (query.line) return `at line ${Math.min(query.line, last)}`;
  if (query.spans) return placed(JSON.parse(query.spans));
  if (!matches) return "no line has those words";
  const match = share_found < WEAK_SHARE ? "weak match" : "match";
  return matches > 1 ? `${match} ${(query.match % matches) + 1} of ${matches}` : `1 ${match}`;
}

function placed(own) {
  const number = query.match % own.length;
  const { line, last_line, path } = own[number] ?? {};
  const range = last_line > line ? `lines ${line} to ${last_line}` : `line ${line}`;
  const place = line ? `from ${range}` : path ? `from ${path}` : "from the entry as a whole";
  return own.length > 1 ? `${place} (${number + 1} of ${own.length})` : place;
}

function say(text) {
  view.ariaBusy = null;
  byId("source-bar").hidden = true;
  redraw(view, [empty(text)]);
}

function chip(entry) {
  const click = () => load(spans.length ? placeIn(entry) : { find: query.find, match: 0, entry });
  return html("button", { click, "aria-pressed": entry === query.entry, "data-key": entry }, `#${entry}`);
}

function lines({ pieces, first_line }) {
  const rows = [[]];
  pieces.forEach((piece, index) => {
    piece.split("\n").forEach((text, part) => {
      if (part) rows.push([]);
      if (text) rows.at(-1).push(index % 2 ? html("mark", { "data-mark": (index - 1) / 2 }, text) : text);
    });
  });
  if (!rows.at(-1).length) rows.pop();
  const row = (parts, index) =>
    html("div", { class: "line", "data-line": first_line + index }, html("span", {}, parts));
  return html("div", {}, rows.map(row));
}

function earlier({ start }, isLatest) {
  return (
    start > 0 &&
    more("Earlier lines", { end: start }, isLatest, (button, page) => {
      const fromBottom = view.scrollHeight - view.scrollTop;
      button.replaceWith(earlier(page, isLatest) || "", lines(page));
      view.scrollTop = view.scrollHeight - fromBottom;
    })
  );
}

function later({ end, size }, isLatest) {
  return (
    end < size &&
    more("Later lines", { start: end }, isLatest, (button, page) => {
      button.replaceWith(lines(page), later(page, isLatest) || "");
    })
  );
}

function more(label, edge, isLatest, insert) {
  const click = async ({ target: button }) => {
    button.disabled = true;
    const page = await read("inspector/original", { ...query, ...edge }).finally(() => (button.disabled = false));
    if (isLatest()) insert(button, page);
  };
  return html("button", { class: "more", click }, label);
}

byId("next-match").addEventListener("click", () => load({ ...query, match: query.match + 1 }));
byId("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  return load({ ...query, line: byId("line").valueAsNumber, match: query.spans ? query.match : 0 });
});
