// An agent that tests/integrations/test_vercel.py drives: a job as JSON on standard input, the answers on standard output.

import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { obsmem } from "obsmem-ai-sdk";

const job = await json(process.stdin);
const connection = { baseURL: job.modelUrl, apiKey: "none" };
const models = {
  chat: createOpenAI(connection).chat("scripted"),
  responses: createOpenAI(connection).responses("gpt-5"),
  anthropic: createAnthropic(connection)("claude-scripted"),
};
const read = tool({
  inputSchema: jsonSchema({ type: "object", properties: { path: { type: "string" } } }),
  execute: async ({ path }) => job.files[path],
});

const answers = [];
let history = [];
for (const content of job.questions) {
  const memory = obsmem(job.memory);
  for (const part of Array.isArray(content) ? content : []) {
    if (part.bytes) part.data = Buffer.from(part.bytes);
  }
  history = [...(job.resend ? history : []), { role: "user", content }];
  try {
    const result = await (job.stream ? streamText : generateText)({
      model: wrapLanguageModel({ model: models[job.protocol], middleware: memory.middleware }),
      system: job.system,
      messages: history,
      tools: { read, recall: memory.recall, remember: memory.remember },
      stopWhen: stepCountIs(50),
      maxRetries: 0,
      providerOptions: { openai: { store: false } },
    });
    answers.push(await result.text);
    history.push(...(await result.responseMessages));
  } catch (error) {
    answers.push(`error: ${error.message}`);
    history.pop();
  }
}
console.log(JSON.stringify(answers));
