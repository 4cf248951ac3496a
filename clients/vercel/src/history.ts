/** Records a history that may be sent whole, in part, or again. obsmem/integrations/history.py explains how. */

import { createHash, randomUUID } from "node:crypto";
import type { Session, Tail } from "./session.js";
import type { Message } from "./types.js";

/** Records what is new in a history that the model is about to answer. */
export function recordRequest(session: Session, prompt: Message[]): Promise<void> {
  const history = oneResultEach(prompt);
  const role = history.at(-1)?.role;
  const firstNew = role === "assistant" ? history.length : history.findLastIndex((each) => each.role !== role) + 1;
  return record(session, history, firstNew, true);
}

export function recordReply(session: Session, prompt: Message[], reply: Message): Promise<void> {
  const history = oneResultEach(prompt);
  return record(session, [...history, reply], history.length, false);
}

async function record(session: Session, history: Message[], firstNew: number, mayBeRetry: boolean): Promise<void> {
  const messages = withIds(history, session.thread);
  const before = await session.tail();
  const lastSeq = Math.max(before.observed_through, before.tail.at(-1)?.seq ?? 0);
  const inTail = hashIds(before.tail);
  const unanswered = hashIds(before.tail.slice(before.tail.findLastIndex(({ role }) => role === "assistant") + 1));
  const start = messages.slice(0, firstNew).findLastIndex(({ id }) => inTail.has(id)) + 1;
  const fresh = messages
    .slice(firstNew)
    .filter(({ id }) => !(mayBeRetry && unanswered.has(id)))
    .map((message) => (inTail.has(message.id) ? again(message) : message));
  await session.append([...messages.slice(start, firstNew), ...fresh]);
  if (fresh.length === 0) return;
  const after = await session.tail();
  if (after.observed_through > lastSeq) return; // What is missing may have been observed already.
  const taken = new Set(after.tail.map(({ id }) => id));
  await session.append(fresh.filter(({ id }) => !taken.has(id)).map(again));
}

/** So that each message is one event, with one id. */
function oneResultEach(prompt: Message[]): Message[] {
  return prompt.flatMap((message): Message[] =>
    message.role === "tool" ? message.content.map((part) => ({ role: "tool", content: [part] })) : [message],
  );
}

function withIds(history: Message[], thread?: string) {
  const timesSaid = new Map<string, number>();
  return history.map((message) => {
    const said = JSON.stringify([thread, message.role, ...identity(message)]);
    const name = createHash("sha256").update(said).digest("hex").slice(0, 24);
    timesSaid.set(name, (timesSaid.get(name) ?? 0) + 1);
    return { ...message, id: `${name}.${timesSaid.get(name)}` };
  });
}

/** What stays the same however the message is stored and loaded. */
function identity({ content }: Message): string[] {
  if (typeof content === "string") return [content];
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const ids = content.flatMap((part) => ("toolCallId" in part ? part.toolCallId : "approvalId" in part ? part.approvalId : []));
  return [text.trim(), ...new Set(ids)];
}

function again<Said extends { id: string }>(message: Said): Said {
  return { ...message, id: `${message.id}:${randomUUID()}` };
}

function hashIds(entries: Tail["tail"]): Set<string | undefined> {
  return new Set(entries.map(({ id }) => id?.split(":")[0]));
}
