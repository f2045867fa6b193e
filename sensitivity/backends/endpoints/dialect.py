"""How to put a question to a server, as learnt from the requests that it has rejected."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from sensitivity.backends.endpoints.config import Endpoint
from sensitivity.backends.prompts.chat import Chat, messages

_OPTIONAL = ("temperature", "top_p", "seed")
_FEW_ALTERNATIVES = 5


@dataclass(frozen=True)
class Question:
    chat: Chat
    max_tokens: int
    seeds: tuple[int, ...] = ()
    """One for each reply to be drawn. Without any, it asks for the likeliest reply."""


@dataclass(frozen=True)
class Dialect:
    length_field: str = "max_tokens"
    """The older name comes first. Servers reject it aloud, while Ollama ignores the newer one."""
    alternatives: int = 20
    most_replies: int = 128
    refused: frozenset[str] = frozenset()

    def request(self, endpoint: Endpoint, question: Question) -> dict[str, Any]:
        # At temperature 0 the reply is the likeliest one, so no lucky draw decides what is read.
        fields: dict[str, Any] = {"temperature": 1 if question.seeds else 0, "top_p": 1}
        if question.seeds:
            fields["seed"] = question.seeds[0]
            if (replies := min(len(question.seeds), self.most_replies)) > 1:
                fields["n"] = replies
        elif self.alternatives:
            fields |= {"logprobs": True, "top_logprobs": self.alternatives}
        return {
            "model": endpoint.model,
            "messages": messages(question.chat),
            self.length_field: question.max_tokens + endpoint.reasoning_tokens,
            **{name: value for name, value in fields.items() if name not in self.refused},
            **endpoint.extra,
        }

    def after(self, complaint: str, request: dict[str, Any]) -> Self | None:
        """One that avoids what the server complains of, if any can. Each step asks for less."""
        named = set(re.findall(r"\w+", complaint.lower())) & {*request, "n_cmpl", "choice"}
        if "max_tokens" in named:
            return replace(self, length_field="max_completion_tokens")
        if named & {"logprobs", "top_logprobs"}:
            caps = [int(number) for number in re.findall(r"\b\d{1,2}\b", complaint)]
            fewer = [cap for cap in caps if 1 < cap < self.alternatives]
            otherwise = _FEW_ALTERNATIVES if self.alternatives > _FEW_ALTERNATIVES else 0
            return replace(self, alternatives=max(fewer, default=otherwise))
        for name in _OPTIONAL:
            if name in named:
                return replace(self, refused=self.refused | {name})
        if "n" in request and named & {"n", "n_cmpl", "choice"}:
            return replace(self, most_replies=request["n"] // 2)
        return None
