// Builds the page from nodes alone. No text is ever parsed as HTML, and the server's policy forbids it too.

import { direction, speaker } from "./wording.js";

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(node, { click, ...attributes }, children) {
  node.onclick = click ?? null;
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/**
 * Makes a node's children like these. One that has the same `data-key`, or else the same place, is changed and not
 * replaced, so it keeps the focus, a selection, and a click that has begun.
 */
export function redraw(parent, children) {
  const old = withKeys([...parent.childNodes]);
  const wanted = withKeys(children.flat(Infinity).filter(Boolean));
  for (const [key, node] of old) if (!wanted.has(key)) node.remove();
  let next = parent.firstChild;
  for (const [key, model] of wanted) {
    const node = old.has(key) ? makeLike(old.get(key), model) : model;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

const withKeys = (nodes) =>
  new Map(nodes.map((node, place) => [node.dataset?.key ? `key ${node.dataset.key}` : place + node.nodeName, node]));

function makeLike(node, model) {
  if (node instanceof Text) return node.data === model.data ? node : Object.assign(node, { data: model.data });
  if (node.dataset.key && node.isEqualNode(model)) return node;
  // Whether a <details> is open is the reader's choice.
  for (const name of node.getAttributeNames())
    if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  node.onclick = model.onclick;
  redraw(node, [...model.childNodes]);
  return node;
}

export const empty = (...parts) => html("p", { class: "empty" }, parts);

export const notice = (text) => html("p", { class: "notice" }, text);

export const badge = (text, kind = "") => html("span", { class: `badge ${kind}` }, text);

/** A user's words, in the direction of their language. */
export const words = (text, parts = text) => html("span", { class: "text", dir: direction(text) }, parts);

/** A tool's output makes sense only after its call, so that stands above it. */
export const callOf = (line) => line.tool && line.arguments != null && html("span", { class: "call" }, speaker(line));

export const details = (...parts) => html("span", { class: "details" }, parts.flat().filter(Boolean).join(" · "));

export const tile = (label, value, detail, kind = "") =>
  html(
    "div",
    { class: `card ${kind}` },
    html("dt", {}, label),
    html("dd", {}, value),
    html("dd", { class: "quiet" }, detail),
  );

/** The chosen one is always among them. */
export function offer(select, anyLabel, values, chosen) {
  const option = (value) => html("option", { value, "data-key": `=${value}` }, value || anyLabel);
  redraw(select, [...new Set(["", ...values, chosen])].map(option));
  select.value = chosen;
}

/** Returns a check for each call: has no later one begun? Answers can arrive out of order. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
