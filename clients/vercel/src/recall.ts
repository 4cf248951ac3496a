/** A tool with which an agent reads the originals of its own session. */

import { jsonSchema, type Tool, tool } from "ai";
import type { Session } from "./session.js";

export type RecallInput = Partial<Record<keyof typeof properties, string | number | null>>;

const description =
  "Read the original messages and tool outputs behind your memory. Give `entry` to read one, `grep` to search " +
  "all of them, or both to search one. Observations name their entries after #, and so do shortened outputs.";

const properties = {
  entry: { type: "integer", description: "The number of an entry." },
  lines: { type: "string", description: "Lines of that entry, such as 120:180." },
  path: { type: "string", description: "A JSON pointer into that entry, such as /items/3." },
  grep: { type: "string", description: "Plain text to find, ignoring case and spacing." },
  tool: { type: "string", description: "Search only this tool's outputs." },
  since: { type: "string", description: "Search only from this ISO 8601 time." },
  until: { type: "string", description: "Search only up to this ISO 8601 time." },
  page: { type: "integer", description: "The page of a long answer, from 1." },
} as const;

export function recallTool(session: Session): Tool<RecallInput, string> {
  return tool({
    description,
    inputSchema: jsonSchema<RecallInput>({ type: "object", properties, additionalProperties: false }),
    async execute(input) {
      // Models often fill in what they mean to leave out.
      const given = Object.entries(input).filter(([name, value]) => Object.hasOwn(properties, name) && value);
      const { text, page, pages } = await session.recall({ page: 1, ...Object.fromEntries(given) });
      if (pages === 1) return text || "[Nothing found.]";
      const more = page < pages ? ` Repeat the call with page=${page + 1} for more.` : "";
      return `${text}\n[Page ${page} of ${pages}.${more}]`;
    },
  });
}
