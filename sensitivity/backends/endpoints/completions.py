"""A server's response as plain values. Only a message is required, and all else may be missing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

OUT_OF_TOKENS = (
    "(It used up its tokens on reasoning. Turn that off, or raise the endpoint's reasoning_tokens.)"
)
FILTERED = "(The server's content filter refused this text.)"
_END_TOKEN = re.compile(rb"|<[|/].*>|<eos>|<end_of_turn>|<\xef\xbd\x9c.*>")


class Step(NamedTuple):
    """One token of a reply. Tokens are bytes, since one may hold a part of a character."""

    token: bytes
    chances: tuple[tuple[bytes, float], ...]
    """The probabilities of the token itself and of the others that could have stood there."""


@dataclass(frozen=True)
class Choice:
    text: str = ""
    """Without any reasoning that came before."""
    steps: Sequence[Step] = ()
    cut: bool = False
    trouble: str = ""
    """Why there is no reply, if there is none."""


class Completion(NamedTuple):
    choices: Sequence[Choice]
    tokens_in: int = 0
    tokens_out: int = 0


def completion_of(body: Any) -> Completion | None:
    """None for anything that is not a chat completion."""
    try:
        usage = body.get("usage") or {}
        tokens = [max(int(usage.get(f"{one}_tokens") or 0), 0) for one in ("prompt", "completion")]
        choices = [_choice(one) for one in body["choices"]]
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    return Completion(choices, *tokens) if choices else None


def _choice(choice: Any) -> Choice:
    message, ending = choice.get("message") or {}, choice.get("finish_reason")
    if message.get("refusal") or ending == "content_filter":
        return Choice(trouble=str(message.get("refusal") or FILTERED))
    content = choice["message"].get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    thought, _, text = content.rpartition("</think>")
    if not (text := text.strip()) or text.startswith("<think>"):
        return Choice(trouble=OUT_OF_TOKENS if ending == "length" else "(The reply was empty.)")
    steps = [_step(one) for one in (choice.get("logprobs") or {}).get("content") or ()]
    if thought or message.get("reasoning_content") or message.get("reasoning"):
        steps = _after_reasoning(steps, text)
    return Choice(text, steps, cut=ending == "length")


def _after_reasoning(steps: list[Step], text: str) -> list[Step]:
    start = b"".join(step.token for step in steps).rfind(text.encode(errors="replace"))
    ends = accumulate(len(step.token) for step in steps)
    return [step for step, end in zip(steps, ends, strict=True) if 0 <= start < end]


def _step(entry: Any) -> Step:
    token = _token(entry)
    chances = [(_token(one), _chance(one)) for one in entry.get("top_logprobs") or ()]
    if all(other != token for other, _ in chances):
        chances.append((token, _chance(entry)))
    return Step(token, tuple(chances))


def _token(entry: Any) -> bytes:
    """The token that ends a reply has many names. It is read as a line break."""
    token = bytes(entry.get("bytes") or ()) or (entry.get("token") or "").encode(errors="replace")
    return b"\n" if _END_TOKEN.fullmatch(token) else token.replace("▁".encode(), b" ")


def _chance(entry: Any) -> float:
    """Servers write an impossible token's logarithm as null or as -9999."""
    logarithm = entry.get("logprob")
    return 0.0 if logarithm is None or math.isnan(logarithm) else math.exp(min(logarithm, 0))
