/** The one tool with which an agent searches its memory and reads the originals. */

import { jsonSchema, type Tool, tool } from "ai";
import type { Query, Recalled, Session } from "./session.js";

export type RecallInput = Partial<Record<keyof typeof properties | "session", string | number | null>>;

const NOTHING = "[Nothing found.]";

const description =
  "Search your memory, or read its original messages and tool outputs. Give `query` for the best matches, " +
  "`grep` for every exact match or their count, or `entry` to read one. Entries are numbered after #.";

const properties = {
  query: { type: "string", description: 'Plain words, or a "phrase".' },
  grep: { type: "string", description: "Exact text, ignoring case and spacing." },
  entry: { type: "integer", description: "An entry's number." },
  lines: { type: "string", description: "Its lines, such as 120:180." },
  path: { type: "string", description: "Its JSON value, such as /items/3." },
  tool: { type: "string", description: "Only this tool's outputs." },
  documents: { type: "string", description: "Lists documents' cards: a name, or * for all." },
  source: { type: "string", description: "Only this document." },
  tags: { type: "string", description: "Only these, as k=v,k=v." },
  since: { type: "string", description: "ISO 8601. Alone, it lists what happened." },
  until: { type: "string", description: "ISO 8601." },
  page: { type: "integer", description: "Of a long answer, from 1." },
} as const;

const sessionProperty = {
  session: { type: "string", description: "The session that a match names. `query` searches all by default." },
} as const;

/** Nothing that a model writes can open a session but its own and those of the glob `sessions`. */
export function recallTool(own: Session, sessions?: string): Tool<RecallInput, string> {
  const offered = sessions ? { ...properties, ...sessionProperty } : properties;
  const reach = sessions && matcher(sessions);
  return tool({
    description,
    inputSchema: jsonSchema<RecallInput>({ type: "object", properties: offered, additionalProperties: false }),
    async execute(input) {
      // Models often fill in what they mean to leave out.
      const filled = Object.entries(input).filter(([name, value]) => Object.hasOwn(offered, name) && value);
      const { session: named, query, documents, tags, ...given } = Object.fromEntries(filled) as Query;
      const name = String(named ?? own.name);
      if (name !== own.name && !(reach && reach.test(name))) {
        throw new Error(`obsmem: this tool reaches only ${own.name} and ${sessions}`);
      }
      const tag = tags ? String(tags).split(",").filter((each) => each.trim()) : undefined;
      if (documents && !(given.entry || given.grep || query)) {
        return paged(await own.cards({ session: name, name: documents, tag, page: given.page }));
      }
      if (documents && documents !== "*") given.source ??= documents;
      const { tool, source, since, until } = given;
      const searches = query || tool || tag || since || until;
      if (given.entry || given.grep || (source && !searches)) return read(own, { ...given, tag, session: name });
      if (!searches) throw new Error("obsmem: give an entry, a query, or text to grep for");
      const searched = sessions && !named ? sessions : name.replace(/[*?[]/g, "[$&]");
      return (await own.search({ query, sessions: searched, tool, source, tag, since, until })).text || NOTHING;
    },
  });
}

async function read(own: Session, given: Query): Promise<string> {
  const found = await own.recall({ page: 1, ...given });
  if (given.grep && !given.page && (found.pages > 1 || found.is_cut)) {
    const counted = await own.recall({ ...given, summary: true, page: 1 });
    return `${counted.text}[Too many to list at once. Repeat the call with page=1 to list them.]`;
  }
  return paged(found);
}

function paged({ text, page, pages, about }: Recalled): string {
  if (pages === 1) return about ? `${text}\n[This is ${about}.]` : text || NOTHING;
  const more = page < pages ? ` Repeat the call with page=${page + 1} for more.` : "";
  return `${text}\n[Page ${page} of ${pages}.${more}${about ? ` This is ${about}.` : ""}]`;
}

function matcher(glob: string): RegExp {
  if (glob.includes("[")) throw new Error("obsmem: `sessions` takes only the wildcards * and ?");
  const escaped = glob.replace(/[\\^$.|+(){}\]]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`, "su");
}
