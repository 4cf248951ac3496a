/** One session of an `obsmem serve`, over HTTP. */

import { APICallError } from "ai";
import type { Message } from "./types.js";

export interface SessionOptions {
  session: string;
  thread?: string;
  /** OBSMEM_URL by default, or else the address that `obsmem serve` has by default. */
  url?: string;
  /** OBSMEM_API_TOKEN by default. */
  token?: string;
}

export interface Prompt {
  prompt: Message[];
  saw: unknown;
}

export interface Recalled {
  text: string;
  page: number;
  pages: number;
  is_cut?: boolean;
  about?: string | null;
}

export type Query = Record<string, string | string[] | number | boolean | undefined>;

const TIMEOUT_MS = 60_000;

export class Session {
  readonly thread?: string;
  readonly name: string;
  readonly #url: string;
  readonly #token?: string;

  constructor(options: SessionOptions) {
    this.thread = options.thread;
    this.name = options.session;
    this.#url = (options.url ?? process.env.OBSMEM_URL ?? "http://127.0.0.1:8000").replace(/\/$/, "");
    this.#token = (options.token ?? process.env.OBSMEM_API_TOKEN)?.trim();
  }

  /** The server records what is new in `messages`, and makes the prompt. `saw` goes back with the reply. */
  async prompt(messages: Message[], request: object): Promise<Prompt> {
    const { prompt, saw } = await this.#history<Prompt>({ messages, ...request });
    for (const { content } of prompt) {
      for (const part of typeof content === "string" ? [] : content) {
        const parts = part.type === "tool-result" && part.output.type === "content" ? part.output.value : [part];
        for (const each of parts) {
          if ("data" in each && each.data.type === "url") each.data.url = new URL(each.data.url);
        }
      }
    }
    return { prompt, saw };
  }

  /** A reply's id depends only on the replies before it. */
  async reply(messages: Message[], reply: Message, saw: unknown): Promise<void> {
    await this.#history({ messages: messages.filter(({ role }) => role === "assistant"), reply, saw });
  }

  cards(query: Query): Promise<Recalled> {
    return this.#call("sessions/-/cards", query);
  }

  recall(query: Query): Promise<Recalled> {
    return this.#call("sessions/-/recall", query);
  }

  search(query: Query): Promise<{ text: string }> {
    return this.#call("search", query);
  }

  async remember(note: Query): Promise<void> {
    await this.#call("sessions/-/remember", {}, JSON.stringify(note));
  }

  #history<Result>(body: object): Promise<Result> {
    return this.#call("sessions/-/history", { thread: this.thread }, JSON.stringify(body, bytesAsBase64));
  }

  /** The name goes in the query, since `fetch` rewrites a path that holds `..` however it is encoded. */
  async #call<Result>(path: string, query: Query, body?: string): Promise<Result> {
    const url = new URL(`${this.#url}/v1/${path}`);
    for (const [name, value] of Object.entries({ session: this.name, ...query })) {
      for (const each of [value ?? []].flat()) url.searchParams.append(name, String(each));
    }
    const headers = { "content-type": "application/json", ...(this.#token && { authorization: `Bearer ${this.#token}` }) };
    // The AI SDK retries these errors as it does a provider's, and the session drops what it then gets twice.
    const failure = { url: url.href, requestBodyValues: undefined };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { method: body ? "POST" : "GET", headers, body, signal }).catch((cause) => {
      const message = `obsmem does not answer at ${this.#url}: is \`obsmem serve\` running?`;
      throw new APICallError({ ...failure, message, cause, isRetryable: true });
    });
    if (!response.ok) {
      const problem = (await response.json().catch(() => ({}))) as { message?: string };
      const message = `obsmem: ${problem.message ?? response.statusText}`;
      throw new APICallError({ ...failure, message, statusCode: response.status });
    }
    return (response.status === 204 ? undefined : await response.json()) as Result;
  }
}

function bytesAsBase64(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key]; // `value` has been through a Buffer's own toJSON.
  return original instanceof Uint8Array ? Buffer.from(original).toString("base64") : value;
}
