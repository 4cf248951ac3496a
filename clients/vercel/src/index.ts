/** obsmem as middleware for the Vercel AI SDK. */

import type { LanguageModelMiddleware, Tool } from "ai";
import { type RecallInput, recallTool } from "./recall.js";
import { type RememberInput, rememberTool } from "./remember.js";
import { collecting, replyMessage } from "./reply.js";
import { Session, type SessionOptions } from "./session.js";
import type { CallOptions, Content, Model } from "./types.js";

export interface MemoryOptions extends SessionOptions {
  /** The most that a prompt may take with its tools, 100,000 by default. */
  maxTokens?: number;
  /** Whether a request that ends with the user's message is followed by today's date and the task. */
  note?: boolean;
  /** Whether to set Claude's cache markers, as many as the request has left. */
  cache?: boolean;
  /** A glob, such as `prod/*`, of other sessions that `recall` may search and read. */
  sessions?: string;
}

export interface Memory {
  /** Records the agent's messages, and gives the model the session's context in their place. */
  middleware: LanguageModelMiddleware;
  /** Offer it under this name, `recall`: what a tool of that name returns is never shortened. */
  recall: Tool<RecallInput, string>;
  /** Lets the agent keep notes. Offer it under this name, or not at all. */
  remember: Tool<RememberInput, string>;
}

export function obsmem({ maxTokens = 100_000, note = true, cache = true, sessions, ...options }: MemoryOptions): Memory {
  const session = new Session(options);

  async function prepare(params: CallOptions, model: Model) {
    const system = params.prompt.filter((message) => message.role === "system");
    const history = params.prompt.filter((message) => message.role !== "system");
    const beside = { system: system.map(marked), tools: params.tools?.map(marked), cache_control: markerOf(params) };
    const request = { beside, max_tokens: maxTokens, model: model.modelId, note, cache };
    const { prompt, saw } = await session.prompt(history, request);
    return {
      request: { ...params, prompt: [...system, ...prompt] },
      record: (content: Content[]) => session.reply(history, replyMessage(content), saw),
    };
  }

  return {
    recall: recallTool(session, sessions),
    remember: rememberTool(session),
    middleware: {
      async wrapGenerate({ params, model }) {
        const { request, record } = await prepare(params, model);
        const result = await model.doGenerate(request);
        await record(result.content);
        return result;
      },
      async wrapStream({ params, model }) {
        const { request, record } = await prepare(params, model);
        const result = await model.doStream(request);
        return { ...result, stream: result.stream.pipeThrough(collecting(record)) };
      },
    },
  };
}

/** With its cache marker where the server counts it. */
function marked(part: object): object {
  return { ...part, providerOptions: undefined, cache_control: markerOf(part) };
}

function markerOf({ providerOptions }: Pick<CallOptions, "providerOptions">): unknown {
  return providerOptions?.anthropic?.cacheControl ?? providerOptions?.anthropic?.cache_control;
}
