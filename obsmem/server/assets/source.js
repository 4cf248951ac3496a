// Shows an original a page at a time, with the lines marked that an observation or a search hit came from.

import * as address from "./address.js";
import { Unauthorized, read } from "./api.js";
import { byId, empty, html, redraw, turns } from "./dom.js";
import { showPage } from "./pages.js";
import { counted, number, visibleName } from "./wording.js";

const FIND_CHARS = 1000;
const ENTRIES_TRIED = 4;
const MOST_SPANS = 50;
const WEAK_SHARE = 0.5;
// The parts of the address that name a place. `of` is its session, in a search of several.
const PARTS = ["of", "entry", "entries", "spans", "repeats", "grep", "observation", "match", "line"];
const NOWHERE = Object.fromEntries(PARTS.map((part) => [part, ""]));

const view = byId("source-lines");
const turn = turns();
let asked = null;
let matches = 0;

export const open = (place) => address.go({ ...NOWHERE, ...place });

export const isOpen = (place) =>
  Object.entries(place).every(([part, value]) => address.get(part) === String(value || ""));

export function placeFor(span, { session, hasRepeats } = {}) {
  const of = session && session !== address.get("session") && session;
  return { of, entry: span.entry, spans: JSON.stringify([span]), repeats: hasRepeats && "yes" };
}

export const openSpan = (span) => open(placeFor(span));

export function openObservation({ id, sources, spans, count, state, kind }) {
  const known = spans.length || kind !== "alert" ? spans : sources.map((entry) => ({ entry }));
  // A line that stands for several outputs quotes the latest.
  const first = known.find((span) => span.entry === state?.entry) ?? known[0];
  open({
    observation: id,
    entry: first?.entry,
    entries: String([...new Set([...sources, ...known.map((span) => span.entry)])].sort((a, b) => a - b)),
    spans: known.length && JSON.stringify(known),
    repeats: count > 1 && "yes",
  });
}

export function placeOf({ line, last_line, path, place }) {
  const lines = line && (last_line > line ? `lines ${line} to ${last_line}` : `line ${line}`);
  return [place, path, lines].filter(Boolean).join(", ");
}

export function discard() {
  asked = null;
  turn();
  say("");
}

export function draw(log) {
  const wanted = JSON.stringify(PARTS.map(address.get));
  if (wanted === asked) return;
  asked = wanted;
  const isShown = entries().length > 0;
  byId("source").classList.toggle("shown", isShown);
  byId("source-hint").hidden = isShown;
  byId("source-title").textContent = address.get("of") ? visibleName(address.get("of")) : "Source";
  redraw(byId("source-entries"), entries().map(chip));
  if (isShown) return void load(log.find((each) => each.id === address.get("observation"))?.text ?? "");
  turn();
  say("");
}

const entries = () => (address.get("entries") || address.get("entry")).split(",").map(Number).filter(Boolean);

const spans = () => JSON.parse(address.get("spans") || "[]");

const spansIn = (entry) =>
  spans()
    .filter((span) => span.entry === entry)
    .slice(0, MOST_SPANS);

/** Without spans it guesses, and starts with the last entry that matches well: an observation also quotes the call. */
async function load(text) {
  const isLatest = turn();
  const find = spans().length ? "" : [...text].slice(0, FIND_CHARS).join("");
  const [of, session, repeats, grep, match, line] = ["of", "session", "repeats", "grep", "match", "line"].map(
    address.get,
  );
  const tried = address.get("entry") ? [Number(address.get("entry"))] : entries().slice(-ENTRIES_TRIED);
  const common = { session: of || session, repeats, grep, find, match, line };
  const queries = tried.map((entry) => ({ ...common, entry, spans: JSON.stringify(spansIn(entry)) }));
  view.ariaBusy = "true";
  const pages = await Promise.all(queries.map((query) => read("inspector/original", query).catch((error) => error)));
  if (!isLatest()) return;
  const scores = pages.map((each) => (each instanceof Error ? 0 : 0.01 + each.share_found));
  const best = scores.findLastIndex((score) => score >= Math.max(...scores) / 2);
  const [page, query] = [pages[best], queries[best]];
  if (page instanceof Unauthorized) throw page;
  if (!address.get("entry")) return address.amend({ entry: query.entry });
  if (page instanceof Error) return say(page.message);

  matches = page.matches;
  view.ariaBusy = null;
  byId("source-bar").hidden = false;
  byId("source-about").textContent = page.about;
  byId("steps").hidden = Boolean(line) || (matches < 2 && spannedEntries().length < 2);
  const within = page.path ? ` in ${page.path}` : "";
  byId("source-summary").textContent = [counted(page.lines, "line") + within, found(page, query)]
    .filter(Boolean)
    .join(" · ");
  showPage(view, page, (edge) => read("inspector/original", { ...query, ...edge }));
}

function found({ lines, share_found }, { entry, line, grep, find, match }) {
  const [own, nth] = [spansIn(entry), Number(match) % matches];
  const position = `${number(nth + 1)} of ${number(matches)}`;
  if (line) return `at line ${Math.min(line, lines)}`;
  if (own.length && nth >= own.length) return `a repeat (${position})`;
  if (own.length) {
    const place = placeOf(own[nth].line ? { ...own[nth], path: null } : own[nth]);
    return place && `from ${place}${matches > 1 ? ` (${position})` : ""}`;
  }
  if (!matches) return (grep || find) && "no line has those words";
  const name = grep ? "hit" : share_found < WEAK_SHARE ? "weak match" : "match";
  return matches > 1 ? `${name} ${position}` : `1 ${name}`;
}

function say(text) {
  view.ariaBusy = null;
  byId("source-bar").hidden = byId("steps").hidden = true;
  byId("source-about").textContent = "";
  view.replaceChildren(text && empty(text));
}

function chip(entry) {
  const click = () => address.amend({ entry, match: "", line: "" });
  return html(
    "button",
    { click, "aria-pressed": String(entry) === address.get("entry"), "data-key": entry },
    `#${entry}`,
  );
}

const spannedEntries = () => [...new Set(spans().map((span) => span.entry))];

/** Through this entry's matches, then on to the next entry that has a span. */
function step(by) {
  if (byId("steps").hidden) return;
  const match = Number(address.get("match")) + by;
  const others = spannedEntries();
  if (others.length < 2 || (0 <= match && match < matches))
    return address.amend({ match: (match + matches) % matches });
  const place = others.indexOf(Number(address.get("entry"))) + by;
  address.amend({ entry: others.at(place % others.length), match: "" });
}

byId("next-match").addEventListener("click", () => step(1));
byId("previous-match").addEventListener("click", () => step(-1));
byId("close-source").addEventListener("click", () => address.amend(NOWHERE));
byId("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  address.amend({ line: byId("line").valueAsNumber });
  byId("jump").reset();
});
