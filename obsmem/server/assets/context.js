// What the agent gets.

import * as address from "./address.js";
import { call, sessionPath } from "./api.js";
import { byId, html, offer, redraw, turns } from "./dom.js";
import { direction } from "./wording.js";

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g;

const turn = turns();

export function discard() {
  turn();
  byId("context").replaceChildren();
}

export async function refresh({ session }) {
  const isLatest = turn();
  const format = address.get("format") || "text";
  const body = await (await call(sessionPath("context"), { session, format, thread: address.get("thread") })).text();
  const line = (each) => html("div", { dir: format === "text" ? direction(each) : "ltr" }, each);
  if (isLatest()) redraw(byId("context"), (format === "text" ? body : indented(body)).split(/(?<=\n)/).map(line));
}

export function draw({ threads }) {
  offer(byId("thread"), "All threads", threads, address.get("thread"));
  byId("thread").hidden = byId("thread").length === 1;
}

/** It only adds white space. Parsing would round long numbers, and reorder keys that are numbers. */
function indented(json) {
  let depth = 0;
  const feed = (change) => `\n${"  ".repeat((depth += change))}`;
  return json.replace(JSON_TOKEN, (token) => {
    if (token === "{" || token === "[") return token + feed(1);
    if (token === "}" || token === "]") return feed(-1) + token;
    return token === "," ? token + feed(0) : token === ":" ? ": " : token;
  });
}
