from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from obsmem_processors import tokens
from obsmem_processors.tokens import clip, count_tokens, encoding

PIECES = ["error", "Ab", " ", "  ", "\n", "\r\n", "/", "7", "20451", ":", "'s", "\t", "한국어", "<|endoftext|>", '"']
PIECES += ["1", ".", "\xa0", "\u2003", "\x1c", "\x85"]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


@given(texts, texts, st.integers(1, 300))
def test_counts_equal_tiktokens(line, end, repeats):
    text = line * repeats + end
    assert count_tokens(text) == len(encoding().encode_ordinary(text))


@given(texts, texts)
def test_counts_stay_right_when_what_was_remembered_is_dropped(line, end):
    with patch.object(tokens, "_REMEMBERED_BYTES", 300):
        assert count_tokens(line + end) == len(encoding().encode_ordinary(line + end))


def test_known_tokens():
    assert encoding().encode_ordinary("hello world") == [24912, 2375]


def test_every_short_number_is_one_token():
    numbers = [f"{n:0{width}}" for width in (1, 2, 3) for n in range(10**width)]
    assert {count_tokens(number) for number in numbers} == {1}


@pytest.mark.parametrize("text", [" " * 1_000_000, "a" * 300_000, "\ud800\x00" * 5_000], ids=["spaces", "word", "odd"])
def test_counts_text_that_breaks_tiktoken(text):
    assert 0 < count_tokens(text) <= len(text)


@given(texts, st.integers(0, 40))
def test_clip_gives_a_start_within_the_limit(text, max_tokens):
    start = clip(text, max_tokens)
    assert text.startswith(start)
    assert count_tokens(start) <= max_tokens
    if count_tokens(text) < max_tokens - 2:
        assert start == text
