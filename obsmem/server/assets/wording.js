// Numbers, times and names as the page says them. Times are in UTC, as the agent's are.

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
];

export const number = (value) => value.toLocaleString("en");

export const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const contextTokens = (usage) => (usage.system_tokens ?? 0) + usage.observation_tokens + usage.tail_tokens;

export const compression = (raw, kept) => (kept ? `${(raw / kept).toFixed(raw < 100 * kept ? 1 : 0)}×` : "–");

export const day = (time) => time.slice(0, 10);

export const clock = (time) => time.slice(11, 16);

export const stamp = (time) => `${day(time)} ${clock(time)}`;

export function age(time) {
  if (!time) return "never";
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [size, unit] = UNITS.find(([least]) => seconds >= least) ?? [];
  return unit ? `${Math.floor(seconds / size)} ${unit} ago` : "just now";
}

/** A name of spaces alone would show as nothing. */
export const visibleName = (name) => (/[^\s\p{C}\p{DI}]/u.test(name) ? name : "␣".repeat([...name].length));

export function speaker({ actor, role, tool, arguments: given, source }) {
  const [who, call] = [actor ?? role, tool && given != null ? `${tool}(${given})` : tool];
  return [who === "tool" && (tool || source) ? null : who, call, source].filter(Boolean).join(" ");
}

/** By its words, as a sentence in Arabic may begin with a Latin name, and hold many. */
export function direction(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const all = text.split(/\s+/).filter((word) => /\p{L}/u.test(word));
  return all.filter((word) => RIGHT_TO_LEFT.test(word)).length >= 0.4 * all.length ? "rtl" : "ltr";
}
