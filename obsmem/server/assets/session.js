// One session: its counts, and the tabs.

import { call, read, sessionPath } from "./api.js";
import * as chart from "./chart.js";
import { age, byId, compression, contextTokens, counted, html, number, redraw, short, tile, turns } from "./dom.js";
import * as observations from "./observations.js";
import * as search from "./search.js";
import * as source from "./source.js";

const TABS = ["observations", "context", "search"];

const contextTurn = turns();
let session = null;
let tab = TABS[0];
let firstEntry = null;

export function open(name, wantedTab) {
  if (name !== session) {
    session = name;
    byId("session").hidden = true;
    chart.reset();
    clear();
  }
  tab = TABS.includes(wantedTab) ? wantedTab : TABS[0];
  for (const link of byId("tabs").children) {
    const own = link.dataset.tab;
    link.href = `#${new URLSearchParams({ session, tab: own })}`;
    link.ariaCurrent = own === tab ? "page" : null;
    byId(`${own}-tab`).hidden = own !== tab;
  }
  if (tab === "search") byId("grep").focus();
}

export async function refresh() {
  const asked = session;
  const { log, tail, usage } = await read(sessionPath("snapshot"), { session });
  if (asked !== session) return;
  // An erasure moves the first entry, and what was erased must leave the screen too.
  if (firstEntry !== null && firstEntry !== usage.last_seq - usage.events) clear();
  firstEntry = usage.last_seq - usage.events;
  drawCounts(log, tail, usage);
  chart.show(log.history, usage);
  observations.show(log);
  offerThreads(tail);
  if (tab === "context") await showContext();
}

function clear() {
  firstEntry = null;
  contextTurn();
  byId("context").textContent = "";
  byId("thread").replaceChildren();
  observations.reset();
  search.reset(session);
  source.reset(session);
}

function drawCounts(log, tail, usage) {
  const kept = contextTokens(usage);
  const jobs = usage.pending_jobs;
  const noted = log.blocks.reduce((total, block) => total + block.observations.length, 0);
  redraw(byId("tiles"), [
    tile("Compression", compression(usage.raw_tokens, kept), `${short(usage.raw_tokens)} raw tokens in ${short(kept)}`),
    tile("Log tokens", number(usage.observation_tokens), counted(noted, "observation")),
    tile("Tail tokens", number(usage.tail_tokens), counted(tail.length, "entry", "entries")),
    tile("Events", number(usage.events), `${counted(usage.repeats, "repeat")} dropped`),
    tile("Lag", jobs ? counted(jobs, "job") : "None", ["last event ", age(usage.active_at)], jobs ? "behind" : ""),
    tile(
      "Generation",
      number(usage.generation),
      usage.model_tokens ? `${short(usage.model_tokens)} model tokens` : "no model used",
    ),
  ]);
  const warnings = [
    !usage.events && "This session holds nothing: it has had no events, or was erased.",
    usage.model_error && `Observing without the model: ${usage.model_error}`,
    usage.dead_letters &&
      `${counted(usage.dead_letters, "record")} could not be taken. “obsmem dead-letters” says why.`,
  ];
  redraw(
    byId("warnings"),
    warnings.map((text) => text && html("p", { class: "notice" }, text)),
  );
}

function offerThreads(tail) {
  const select = byId("thread");
  const chosen = select.value;
  const threads = [...new Set(["", ...tail.map((entry) => entry.thread ?? ""), chosen])].sort();
  select.hidden = threads.length === 1;
  if (String(threads) === String([...select.options].map((option) => option.value)) && select.length) return;
  redraw(
    select,
    threads.map((value) => html("option", { value }, value || "All threads")),
  );
  select.value = chosen;
}

async function showContext() {
  const isLatest = contextTurn();
  const format = byId("format").value;
  const response = await call(sessionPath("context"), { session, format, thread: byId("thread").value });
  const text = format === "text" ? await response.text() : JSON.stringify(await response.json(), null, 2);
  if (isLatest() && byId("context").textContent !== text) byId("context").textContent = text;
}

byId("format").addEventListener("change", showContext);
byId("thread").addEventListener("change", showContext);
