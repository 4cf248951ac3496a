// Talks to the server. Paths are relative, so that a proxy may serve it under a prefix.

export class Unauthorized extends Error {}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
};

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function call(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  // A header holds bytes, one to a character.
  const secret = String.fromCharCode(...new TextEncoder().encode(token.get() ?? ""));
  const headers = secret ? { Authorization: `Bearer ${secret}` } : {};
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, { headers, ...options }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  throw response.status === 401 ? new Unauthorized(message) : new Error(message);
}

export const read = async (path, query) => (await call(path, query)).json();

export const sessionPath = (last) => `v1/sessions/-/${last}`;

/** The stream of changes brings the result. */
export const post = (last, query, body) => call(sessionPath(last), query, { method: "POST", body });

/** Yields null once it is listening, then each changed session's counts. EventSource could not send the token. */
export async function* changes(signal) {
  const reader = (await call("v1/changes", {}, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  yield null;
  for (let rest = ""; ;) {
    // The server speaks every second, so silence means a dead connection.
    const watchdog = setTimeout(() => reader.cancel(), 15_000);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}
