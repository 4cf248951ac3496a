// An agent that knows nothing of obsmem, which tests/proxy drives: a job as JSON on standard input.

import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";

const job = await json(process.stdin);
const connection = { baseURL: job.modelUrl, apiKey: "none" };
const models = {
  chat: createOpenAI(connection).chat("scripted"),
  responses: createOpenAI(connection)("gpt-5"),
  anthropic: createAnthropic(connection)("claude-scripted"),
};
const read = tool({
  inputSchema: jsonSchema({ type: "object", properties: { path: { type: "string" } } }),
  execute: async ({ path }) => job.files[path],
});

const answers = [];
const history = [];
for (const content of job.questions) {
  history.push({ role: "user", content });
  const result = await (job.stream ? streamText : generateText)({
    model: models[job.protocol],
    system: job.system,
    messages: history,
    tools: { read },
    stopWhen: stepCountIs(200),
    maxRetries: 0,
  });
  answers.push(await result.text);
  history.push(...(await result.responseMessages));
}
console.log(JSON.stringify({ answers, history }));
