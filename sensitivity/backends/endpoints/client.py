"""One call to an endpoint, made again while the server is busy or wants it put differently."""

import json
import logging
import random
import time
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any

from sensitivity.backends.endpoints.calls import Stop, Stopped
from sensitivity.backends.endpoints.completions import Choice, Completion, completion_of
from sensitivity.backends.endpoints.config import Endpoint
from sensitivity.backends.endpoints.dialect import Dialect, Question
from sensitivity.backends.endpoints.keys import Key
from sensitivity.backends.endpoints.rejections import Rejection
from sensitivity.errors import PassingError

if TYPE_CHECKING:
    import openai

logger = logging.getLogger(__name__)

RETRIES = 4
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
"""A longer wait is left to the job, which frees its worker meanwhile."""
_HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"}


class Client:
    """The threads of a batch share one."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.key = endpoint, Key(endpoint)
        self._dialect = Dialect()
        self._resting_until = 0.0
        self._lock = Lock()
        self._open: openai.OpenAI | None = None

    def complete(self, question: Question, stop: Stop) -> Completion:
        """No error that this raises has a cause, since the library's errors hold the key."""
        dialect = known = self._dialect
        retries = 0
        while True:
            self._rest(stop)
            request = dialect.request(self.endpoint, question)
            outcome = self._send(request)
            if outcome is None:
                raise PassingError(
                    f"The endpoint “{self.endpoint.name}” gave no answer within its timeout of "
                    f"{self.endpoint.timeout:g} s."
                )
            if isinstance(outcome, Completion):
                if dialect != known:  # only a change that has helped is kept
                    self._learn(dialect)
                return outcome
            if trouble := outcome.in_place_of_reply:
                return Completion([Choice(trouble=trouble)] * max(len(question.seeds), 1))
            if changed := dialect.after(outcome.complaint, request):
                dialect = changed
            elif (
                outcome.is_busy
                and retries < RETRIES
                and outcome.wait_seconds <= LONGEST_WAIT_SECONDS
            ):
                backoff = FIRST_WAIT_SECONDS * 2**retries * random.uniform(0.75, 1)
                until = time.monotonic() + max(outcome.wait_seconds, backoff)
                self._resting_until, retries = max(self._resting_until, until), retries + 1
            else:
                raise outcome.error(self.endpoint)

    def _rest(self, stop: Stop) -> None:
        """What the server asks of one thread holds for all."""
        while (left := self._resting_until - time.monotonic()) > 0:
            if stop.wait(left):
                raise Stopped

    def _learn(self, dialect: Dialect) -> None:
        with self._lock:
            if "temperature" in dialect.refused - self._dialect.refused:
                logger.warning(
                    "The endpoint “%s” takes no temperature, so its answers are drawn at random "
                    "from the model's distribution. That adds to every variance.",
                    self.endpoint.name,
                )
            self._dialect = dialect

    def _send(self, request: dict[str, Any]) -> Completion | Rejection | None:
        """None if it timed out. That call may have been charged for, so it is not repeated."""
        import httpx2
        import openai

        completions = self._connection().chat.completions.with_streaming_response
        deadline, content = time.monotonic() + self.endpoint.timeout, b""
        try:
            with completions.create(model="", messages=[], extra_body=request) as response:
                # The library times each read, which a server that trickles blanks would outlast.
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline and not content.strip():
                        return None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            return None
        except openai.APIStatusError as error:
            return Rejection.of(error.status_code, error.body, error.response.headers, self.key)
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            return Rejection.of(0, str(error.__cause__ or "") or str(error), {}, self.key)
        body: Any = content.decode(errors="replace")
        with suppress(ValueError):
            body = json.loads(body)
        return completion_of(body) or Rejection.of(response.status_code, body, {}, self.key)

    def _connection(self) -> "openai.OpenAI":
        import openai

        key = self.key.value

        def set_headers(request: Any) -> None:
            """The library adds headers from OPENAI_ variables, which are not this server's."""
            for name in set(request.headers) - _HEADERS:
                if not name.startswith("x-stainless-"):  # the library reads these back
                    del request.headers[name]
            if key:
                request.headers["authorization"] = f"Bearer {key}"

        with self._lock:
            self._open = self._open or openai.OpenAI(
                base_url=self.endpoint.url,
                api_key="set with the headers",
                timeout=self.endpoint.timeout,
                # Its own retries would repeat a call that timed out, and cannot be stopped.
                max_retries=0,
                # A redirect would take the texts to a host that the researcher was not told of.
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False, event_hooks={"request": [set_headers]}
                ),
            )
            return self._open

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open.close()
            self._open = None
