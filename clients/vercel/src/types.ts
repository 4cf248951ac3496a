/** The model interface's types, taken from `ai` so that this package needs no other. */

import type { wrapLanguageModel } from "ai";

export type Model = ReturnType<typeof wrapLanguageModel>;
export type CallOptions = Parameters<Model["doGenerate"]>[0];
export type Message = CallOptions["prompt"][number];
export type Content = Awaited<ReturnType<Model["doGenerate"]>>["content"][number];
export type StreamPart = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;
