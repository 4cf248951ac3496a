"""Reads a chat completion. The SDK does not validate what it returns, and a proxy may answer 200 with anything."""

from pydantic import BaseModel, Field, NonNegativeInt

from obsmem_processors.model.client import Reply, Request
from obsmem_processors.tokens import count_tokens


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    content: str | list[str | _Part] | None = None
    refusal: str | None = None

    @property
    def parts(self) -> list[_Part]:
        listed = self.content if isinstance(self.content, list) else [self.content or ""]
        return [_Part(text=part) if isinstance(part, str) else part for part in listed]


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _InputDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _InputDetails | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    def reply_to(self, request: Request) -> Reply:
        choice, usage = self.choices[0], self.usage or _Usage()
        parts = choice.message.parts
        # The other parts hold the model's reasoning.
        text = "".join(part.text or "" for part in parts if part.type in ("text", "output_text"))
        refused = choice.message.refusal or any(part.type == "refusal" for part in parts)
        return Reply(
            text=text,
            input_tokens=usage.prompt_tokens or request.input_tokens,
            cached_tokens=(usage.prompt_tokens_details or _InputDetails()).cached_tokens or 0,
            output_tokens=usage.completion_tokens or count_tokens(text),
            cut_off=choice.finish_reason == "length",
            refused=bool(refused) or choice.finish_reason == "content_filter",
        )
