// A session's documents: the card of each, and adding and erasing them.

import * as address from "./address.js";
import { Unauthorized, call, post, sessionPath } from "./api.js";
import { badge, byId, details, empty, html, notice, turns, words } from "./dom.js";
import { redrawRows, row } from "./rows.js";
import * as source from "./source.js";
import { counted, number, stamp } from "./wording.js";

const MOST_CARDS = 100;
const MOST_FINDINGS = 3;

const turn = turns();
let cards = null;
let readAt = null;
let adding = "";
let refusals = [];

export function discard() {
  turn();
  [cards, readAt, refusals] = [null, null, []];
}

export async function refresh({ session, documents, last_seq, observed_through, erased_entries }) {
  const isLatest = turn();
  const moment = String([documents, last_seq, observed_through, erased_entries]);
  if (moment === readAt) return;
  const latest = JSON.parse(await (await call(sessionPath("documents"), { session })).text(), keepDigits);
  if (isLatest()) [cards, readAt] = [latest.sort((a, b) => b.entry - a.entry), moment];
}

/** A field may hold an id that is too long for JavaScript's numbers. */
const keepDigits = (key, value, { source: digits } = {}) =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? (digits ?? value) : value;

export function draw() {
  if (!cards) return;
  const wanted = address.get("document").trim().toLowerCase();
  const found = cards.filter((each) => searched(each).toLowerCase().includes(wanted));
  const count = (found.length > MOST_CARDS ? `The newest ${MOST_CARDS} of ` : "") + counted(found.length, "document");
  Object.assign(byId("document-count"), { textContent: adding || count, ariaBusy: adding ? "true" : null });
  const why = cards.length
    ? "No document matches."
    : "No documents yet. PDF, Word, spreadsheets, mail and text can be added.";
  redrawRows(byId("documents"), [
    refusals.map(notice),
    found.slice(0, MOST_CARDS).map(card),
    !found.length && empty(why),
  ]);
}

const tagsOf = ({ tags }) => Object.entries(tags).map(([name, value]) => `${name}=${value}`);

const valueOf = ({ value }) => (typeof value === "string" ? value : JSON.stringify(value));

const filled = ({ fields }) => fields.filter((field) => field.value != null);

const searched = (card) => [card.name, card.title, ...tagsOf(card), ...filled(card).map(valueOf)].join("\n");

function card(each) {
  const { name, title, entry, format, extent, tokens, version, time, findings, unread, finished } = each;
  const facts = [
    format,
    extent,
    counted(tokens, "token"),
    version > 1 && `version ${version}`,
    stamp(time),
    `#${entry}`,
  ];
  const heading = html(
    "span",
    { class: "body" },
    html("span", { class: "title" }, words(name)),
    title && words(title),
    tagsOf(each).map((tag) => badge(tag)),
    !finished && badge("not yet observed", "plain"),
    details(facts),
  );
  const erasing = html("span", { class: "actions writes" }, html("button", { click: () => erase(name) }, "Erase"));
  const field = (one) => fact(one.field, valueOf(one), one.span ?? { entry });
  const finding = ({ text, line, span, count }) => {
    const place = { ...(span ?? { line }), entry };
    return fact(place.place ?? source.placeOf(place), count > 1 ? `×${number(count)} ${text}` : text, place);
  };
  return html(
    "article",
    { "data-key": name },
    html(
      "ul",
      {},
      html("li", {}, opening({ entry }, heading), erasing),
      filled(each).map(field),
      findings.slice(0, MOST_FINDINGS).map(finding),
    ),
    unread.map((part) => notice(`Not read: ${part}`)),
  );
}

const fact = (label, text, span) =>
  html(
    "li",
    { class: "finding" },
    opening(span, html("span", { class: "label" }, label), html("span", { class: "body" }, words(text))),
  );

function opening(span, ...children) {
  const place = source.placeFor(span);
  return row({ click: () => source.open(place), "aria-current": source.isOpen(place) || null }, children);
}

async function erase(document) {
  const question = `Erase “${document}” for good, with every version and all that was made of it? This cannot be undone.`;
  if (confirm(question)) await post("erase", { session: address.get("session"), document });
}

/** One at a time, and a file that is refused stops no other. */
async function add(files) {
  const session = address.get("session");
  refusals = [];
  try {
    for (const [place, file] of files.entries()) {
      adding = `Adding ${place + 1} of ${files.length}…`;
      draw();
      await post("documents", { session, name: file.name }, file).catch((error) => {
        if (error instanceof Unauthorized) throw error;
        if (session === address.get("session")) refusals.push(`${file.name} was not added: ${error.message}`);
      });
    }
  } finally {
    adding = "";
    draw();
  }
}

byId("add-files").addEventListener("click", () => byId("files").click());
byId("files").addEventListener("change", ({ target }) => {
  const files = [...target.files];
  target.value = "";
  return add(files);
});
