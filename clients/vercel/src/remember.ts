/** A tool with which an agent keeps a note in its own session. */

import { jsonSchema, type Tool, tool } from "ai";
import type { Session } from "./session.js";

export interface RememberInput {
  text: string;
  replaces?: string | null;
  until?: string | null;
}

const properties = {
  text: { type: "string", description: "The note." },
  replaces: { type: "string", description: "The entry that it corrects, such as #12." },
  until: { type: "string", description: "When it ends: ISO 8601, or a duration such as 2h." },
} as const;

export function rememberTool(session: Session): Tool<RememberInput, string> {
  return tool({
    description: "Keep a note in your memory, word for word: a conclusion, a fix, or a correction.",
    inputSchema: jsonSchema<RememberInput>({ type: "object", properties, required: ["text"], additionalProperties: false }),
    async execute({ text, replaces, until }) {
      await session.remember({ text, replaces: replaces || undefined, until: until || undefined, by: "assistant" });
      return "[Noted.]";
    },
  });
}
