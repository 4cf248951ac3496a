// One session: its counts, and the tabs. Without a session, the search tab alone searches them all.

import * as address from "./address.js";
import { read } from "./api.js";
import * as chart from "./chart.js";
import * as context from "./context.js";
import * as documents from "./documents.js";
import { badge, byId, html, notice, redraw, tile } from "./dom.js";
import * as observations from "./observations.js";
import * as search from "./search.js";
import * as source from "./source.js";
import * as subjects from "./subjects.js";
import { age, compression, contextTokens, counted, number, short } from "./wording.js";

// A title, a shorter one for phones, and the view.
const TABS = {
  observations: ["Observations", "Log", observations],
  open: ["Open now", "Open", subjects],
  search: ["Search", "Search", search],
  documents: ["Documents", "Docs", documents],
  context: ["Context", "Context", context],
};

const erasures = new Map();
let session = null;
let overview = null;
let indexedNames = null;

const tab = () => (!session ? "search" : Object.hasOwn(TABS, address.get("tab")) ? address.get("tab") : "observations");

export function open() {
  if (address.get("session") !== session) {
    session = address.get("session");
    byId("session").hidden = true;
    discard();
  }
}

/** Takes all of it off the screen. */
export function discard() {
  overview = indexedNames = null;
  for (const view of [source, search, context, documents]) view.discard();
  for (const list of document.querySelectorAll(".rows")) list.replaceChildren();
}

/** What was erased must leave the screen too. `forget` moves the first entry. */
export function noteErasures({ session: name, last_seq, events, erased_entries }) {
  const mark = `${last_seq - events} ${erased_entries}`;
  if (mark === (erasures.get(name) ?? "0 0") || (session && name !== session)) return;
  erasures.set(name, mark);
  indexedNames = null;
  for (const view of [source, search, context]) view.discard();
  if (!session && address.get("tab")) draw();
}

export async function refresh() {
  const asked = session;
  if (!asked) return;
  const latest = await read("inspector/overview", { session });
  if (asked !== session) return;
  overview = latest;
  noteErasures(latest.usage);
  if (["search", "context"].includes(tab()) && !indexedNames) readNames();
  await TABS[tab()].at(-1).refresh?.(latest.usage);
}

/** The menus may wait for the search index, so nothing else waits for them. */
async function readNames() {
  const own = (indexedNames = {});
  Object.assign(own, await read("inspector/names", { session }).catch(() => ({})));
  if (own === indexedNames) draw();
}

export function draw() {
  if (byId("session").hidden || (session && !overview)) return;
  byId("session").classList.toggle("everywhere", !session);
  for (const name of Object.keys(TABS)) byId(`${name}-tab`).hidden = name !== tab();
  redraw(byId("warnings"), session ? warnings(overview.usage).filter(Boolean).map(notice) : []);
  if (session) {
    drawTabs();
    drawCounts(overview);
    chart.show(overview.history, overview.usage);
  }
  TABS[tab()].at(-1).draw({ ...overview, threads: named("threads"), tools: named("tools") });
  source.draw(overview?.observations ?? []);
}

const named = (kind) => [...(overview?.names[kind] ?? []), ...(indexedNames?.[kind] ?? [])].sort();

function drawTabs() {
  const open = overview.timelines.flatMap((each) => each.open);
  const isTroubled = open.some((each) => each.kind !== "order");
  const counts = { open: open.length, documents: overview.usage.documents };
  const link = ([name, [title, brief]]) =>
    html(
      "a",
      { href: address.changed({ tab: name }), "aria-current": name === tab() ? "page" : null },
      html("span", { class: "wide" }, title),
      html("span", { class: "phone" }, brief),
      counts[name] > 0 && badge(number(counts[name]), name === "open" && isTroubled ? "count failing" : "count"),
    );
  redraw(byId("tabs"), Object.entries(TABS).map(link));
}

function drawCounts({ usage, observations: log, tail_entries }) {
  const kept = contextTokens(usage);
  const jobs = usage.pending_jobs;
  const model = usage.model_tokens ? `${short(usage.model_tokens)} model tokens` : "no model used";
  redraw(byId("tiles"), [
    tile("Compression", compression(usage.raw_tokens, kept), `${short(usage.raw_tokens)} raw tokens in ${short(kept)}`),
    tile("Log tokens", number(usage.observation_tokens), counted(log.length, "observation")),
    tile("Tail tokens", number(usage.tail_tokens), counted(tail_entries, "entry", "entries")),
    tile("Events", number(usage.events), `${counted(usage.repeats, "repeat")} dropped`),
    tile("Lag", jobs ? counted(jobs, "job") : "None", `last event ${age(usage.active_at)}`, jobs ? "behind" : ""),
    tile("Generation", number(usage.generation), model),
  ]);
}

const warnings = ({ events, model_error, dead_letters }) => [
  !events && "This session holds nothing: it has had no events, or was erased.",
  model_error && `Observing without the model: ${model_error}`,
  dead_letters && `${counted(dead_letters, "record")} could not be taken. “obsmem dead-letters” says why.`,
];
