// Searches one session for an exact text, or any number of them by words.

import * as address from "./address.js";
import { Unauthorized, read } from "./api.js";
import { badge, byId, callOf, details, empty, html, notice, offer, turns, words } from "./dom.js";
import { redrawRows, row } from "./rows.js";
import * as source from "./source.js";
import { counted, direction, number, speaker, stamp, visibleName } from "./wording.js";

const RESULT_TOKENS = 8_000;
const WORD = /([\p{L}\p{M}\p{N}]{3,})/gu;

const turn = turns();
let asked = null;
let found = null; // A function that makes the nodes, since which row is open may change.

export function discard() {
  turn();
  asked = found = null;
}

export function draw({ tools }) {
  const [session, text, sessions, tool] = ["session", "words", "sessions", "tool"].map(address.get);
  const query = { session, text, sessions, tool, isExact: Boolean(session) && address.get("by") !== "words" };
  offer(byId("tool"), "Any tool", tools, tool);
  if (JSON.stringify(query) !== asked) {
    asked = JSON.stringify(query);
    [byId("grep").value, byId("sessions").value] = [text, sessions];
    byId("by").value = query.isExact ? "text" : "words";
    if (!text) byId("grep").focus();
    byId("hits").replaceChildren();
    load(query);
  }
  redrawRows(byId("hits"), found());
}

async function load(query) {
  const isLatest = turn();
  found = () => [empty(query.text.trim() ? "Searching…" : hint(query))];
  if (!query.text.trim()) return;
  const result = await (query.isExact ? occurrences(query) : ranked(query)).catch((error) => {
    if (error instanceof Unauthorized) throw error;
    return () => [empty(error.message)];
  });
  if (isLatest()) redrawRows(byId("hits"), (found = result)());
}

const hint = ({ isExact }) =>
  isExact
    ? "Type some text to find. Every original is read in full, ignoring case and spacing."
    : "Type some words, or a phrase in double quotes. The best hits come first, each with how its incident ended.";

async function occurrences({ session, text, tool }) {
  const { found: all, is_cut, expired } = await read("inspector/occurrences", { session, grep: text, tool });
  const gone = `The originals of ${counted(expired, "entry", "entries")} have expired, so they were not searched.`;
  const byWords = () => html("a", { href: address.changed({ by: "words" }) }, "Search by words");
  const total = is_cut ? `The first ${number(all.length)} hits` : counted(all.length, "hit");
  return () => [
    expired > 0 && notice(gone),
    all.length
      ? summary(`${total}, newest entry first`)
      : empty(expired ? "Nothing that is left holds that. " : "No original holds that. ", byWords()),
    [...Map.groupBy(all, (each) => each.about)].map(([about, group]) =>
      html(
        "section",
        {},
        html("h3", {}, about),
        html(
          "ul",
          {},
          group.map((each) => occurrence(each, text)),
        ),
      ),
    ),
  ];
}

function occurrence({ entry, number: match, line, before, text, after }, grep) {
  const place = { entry, grep, match };
  const shown = html("span", { dir: direction(before + text + after) }, before, html("mark", {}, text), after);
  const attributes = { class: "line", "data-line": line, click: () => source.open(place) };
  return html("li", {}, row({ ...attributes, "aria-current": source.isOpen(place) || null }, shown));
}

async function ranked({ session, text, sessions, tool }) {
  const glob = session ? session.replace(/[*?[]/g, "[$&]") : sessions.trim();
  const query = { query: text, sessions: glob, tool, max_tokens: RESULT_TOKENS };
  const { hits, more, more_is_exact, warnings } = await read("v1/search", query);
  const rest = more ? `. ${more_is_exact ? "" : "At least "}${number(more)} more are left out` : "";
  const everywhere = () => html("a", { href: address.of({ tab: "search", words: text }) }, "Search all sessions");
  return () => [
    warnings.map(notice),
    hits.length
      ? summary(`${counted(hits.length, "hit")}, best first${rest}`, session && everywhere())
      : empty("Nothing has those words. ", session && everywhere()),
    hits.map(hit),
  ];
}

const summary = (...parts) => html("p", { class: "summary quiet" }, parts);

/** An episode's ending is told once, with its best hit. */
function hit(each, place, all) {
  const { session, superseded_by, ending, also_in, valid_until } = each;
  const isTold = all.slice(0, place).some((other) => JSON.stringify(other.ending) === JSON.stringify(ending));
  const link = (name) => html("a", { href: address.of({ session: name }), tabindex: -1 }, visibleName(name));
  const others =
    also_in.length > 0 &&
    html(
      "span",
      { class: "quiet" },
      "also in ",
      also_in.map((name) => [link(name), " "]),
    );
  return html(
    "article",
    {},
    (!address.get("session") || others) && html("header", {}, link(session), others),
    html("ul", {}, excerpt(each, valid_until && badge(`ends ${stamp(valid_until)}`, "plain"))),
    superseded_by && sequel("Superseded by", [superseded_by]),
    ending.length > 0 && !isTold && sequel("How it ended", ending),
  );
}

const sequel = (title, excerpts) =>
  html(
    "div",
    { class: "sequel" },
    html("h4", {}, title),
    html(
      "ul",
      {},
      excerpts.map((each) => excerpt(each)),
    ),
  );

function excerpt(each, label) {
  const { session, span, text, time, count, kind } = each;
  const place = source.placeFor(span, { session, hasRepeats: count > 1 });
  const call = kind !== "call" && callOf(each);
  const where = [`#${span.entry}`, each.role === "tool" && source.placeOf(span), count > 1 && `×${number(count)}`];
  const facts = details(stamp(time), !call && speaker(each), where, kind === "observation" && "observed");
  const body = html("span", { class: "body" }, call, words(text, marked(text)), label, facts);
  return html("li", {}, row({ click: () => source.open(place), "aria-current": source.isOpen(place) || null }, body));
}

/** With the query's own words marked. Search also finds their other forms. */
function marked(text) {
  const wanted = new Set(address.get("words").toLowerCase().match(WORD));
  return text.split(WORD).map((part) => (wanted.has(part.toLowerCase()) ? html("mark", {}, part) : part));
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  asked = null;
  address.go({ words: byId("grep").value.trim(), sessions: byId("sessions").value });
});
// A menu searches at once, with what has been typed.
byId("search").addEventListener("input", ({ target }) => {
  if (target.matches("select")) address.amend({ [target.name]: target.value, words: byId("grep").value.trim() });
});
