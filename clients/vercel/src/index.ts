/** obsmem as middleware for the Vercel AI SDK. */

import type { LanguageModelMiddleware, Tool } from "ai";
import { type RecallInput, recallTool } from "./recall.js";
import { type RememberInput, rememberTool } from "./remember.js";
import { collecting, replyMessage } from "./reply.js";
import { Session, type SessionOptions } from "./session.js";
import type { CallOptions, Content, Model } from "./types.js";

export interface MemoryOptions extends SessionOptions {
  /** The most that a prompt may take, 100,000 by default. */
  maxTokens?: number;
  /** Whether a request that ends with the user's message is followed by today's date and the task. */
  note?: boolean;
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

const BYTES_PER_TOKEN = 3; // Fewer than prose has, since there is no tokenizer here.

export function obsmem({ maxTokens = 100_000, note = true, sessions, ...options }: MemoryOptions): Memory {
  const session = new Session(options);

  async function prepare(params: CallOptions, model: Model) {
    const system = params.prompt.filter((message) => message.role === "system");
    const history = params.prompt.filter((message) => message.role !== "system");
    await session.record(history);
    const systemTokens = Math.ceil(Buffer.byteLength(system.map(({ content }) => content).join()) / BYTES_PER_TOKEN);
    // After a result the note would read as a new turn, and Claude signs its thinking together with it.
    const takesNote = note && history.at(-1)?.role === "user" && !/claude/i.test(model.modelId);
    const context = await session.prompt(Math.max(1, maxTokens - systemTokens), takesNote);
    const prompt = system.length > 0 ? [...system, ...context.filter(({ role }) => role !== "system")] : context;
    const earlierReplies = history.filter(({ role }) => role === "assistant");
    return {
      request: { ...params, prompt },
      record: (content: Content[]) => session.record(earlierReplies, replyMessage(content)),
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
