/** A model's reply, whole or streamed, as the message that a later prompt would hold. */

import type { Content, Message, StreamPart } from "./types.js";

type Part = Extract<Message, { role: "assistant" }>["content"][number];

export function replyMessage(content: Content[]): Message {
  return { role: "assistant", content: content.flatMap(toParts) };
}

/** Passes a stream on, and holds back its end until `onFinish` has dealt with what it said. */
export function collecting(onFinish: (content: Content[]) => Promise<void>): TransformStream<StreamPart, StreamPart> {
  const content: Content[] = [];
  const open = new Map<string, Extract<Content, { type: "text" | "reasoning" }>>();
  return new TransformStream({
    async transform(part, controller) {
      switch (part.type) {
        case "text-start":
        case "text-delta":
        case "text-end":
        case "reasoning-start":
        case "reasoning-delta":
        case "reasoning-end": {
          const type = part.type.startsWith("text") ? "text" : "reasoning";
          const key = `${type} ${part.id}`;
          if (part.type.endsWith("start") || !open.has(key)) {
            open.set(key, { type, text: "" });
            content.push(open.get(key)!);
          }
          const said = open.get(key)!;
          if ("delta" in part) said.text += part.delta;
          said.providerMetadata = part.providerMetadata ?? said.providerMetadata;
          break;
        }
        case "tool-call":
        case "tool-result":
        case "file":
        case "reasoning-file":
        case "custom":
          content.push(part);
          break;
        case "finish":
          await onFinish(content);
      }
      controller.enqueue(part);
    },
  });
}

function toParts(each: Content): Part[] {
  const providerOptions = each.providerMetadata;
  switch (each.type) {
    case "text":
      return each.text ? [{ type: "text", text: each.text, providerOptions }] : [];
    case "reasoning":
      return [{ type: "reasoning", text: each.text, providerOptions }];
    case "file":
    case "reasoning-file":
      return [{ type: each.type, data: each.data, mediaType: each.mediaType, providerOptions }];
    case "custom":
      return [{ type: "custom", kind: each.kind, providerOptions }];
    case "tool-call": {
      const { toolCallId, toolName, providerExecuted } = each;
      return [{ type: "tool-call", toolCallId, toolName, input: parsed(each.input), providerExecuted, providerOptions }];
    }
    case "tool-result": {
      const { toolCallId, toolName } = each;
      const output = { type: each.isError ? "error-json" : "json", value: each.result } as const;
      return each.preliminary ? [] : [{ type: "tool-result", toolCallId, toolName, output, providerOptions }];
    }
    default:
      return []; // Sources and requests for approval are never sent back to a model.
  }
}

function parsed(input: string): unknown {
  try {
    return JSON.parse(input || "{}");
  } catch {
    return input;
  }
}
