// Builds the page from nodes alone. No text is ever parsed as HTML, and the server's policy forbids it too.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

/** Replaces a node's children, and keeps the keyboard on the one with the same `data-key`. */
export function redraw(node, children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...children.filter(Boolean));
  if (key)
    [...node.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key)?.focus({ preventScroll: true });
}

export const empty = (text) => html("p", { class: "empty" }, text);

export const tile = (label, value, detail, kind) =>
  html(
    "div",
    { class: `card ${kind ?? ""}` },
    html("dt", {}, label),
    html("dd", {}, value),
    html("dd", { class: "quiet" }, detail),
  );

export const number = (value) => value.toLocaleString("en");

export const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const contextTokens = (usage) => (usage.system_tokens ?? 0) + usage.observation_tokens + usage.tail_tokens;

export const compression = (raw, kept) => (kept ? `${(raw / kept).toFixed(raw < 100 * kept ? 1 : 0)}×` : "–");

/** A node that `refreshAges` keeps true. */
export const age = (time) => (time ? html("time", { datetime: time, title: time }, ageOf(time)) : "never");

export function refreshAges() {
  for (const node of document.querySelectorAll("time[datetime]")) node.textContent = ageOf(node.dateTime);
}

function ageOf(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [size, unit] =
    [
      [86400, "d"],
      [3600, "h"],
      [60, "min"],
    ].find(([least]) => seconds >= least) ?? [];
  return unit ? `${Math.floor(seconds / size)} ${unit} ago` : "just now";
}

/** Returns a check for each call: has no later one begun? Answers can arrive out of order. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
