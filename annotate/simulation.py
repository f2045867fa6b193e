"""Simulated participants, who reach a study through the same routes as a browser.

They see no model score, so the number of their rewrites has nothing to do with sensitivity. It
is 1 plus a Poisson count whose rate depends on the person, the text and its length.
"""

import math
import random
import secrets
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import httpx
import numpy as np
from django.core.wsgi import get_wsgi_application
from django.db import connection

from annotate.arrival import simulation_pass
from annotate.models import Study
from sensitivity.errors import FlipwiseError

API = "/api/participant"


def simulate(
    study: Study, participants: int, *, concurrency: int = 1, url: str = "", seed: int = 0
) -> Counter[str]:
    """Send people through the study, and count how they left it: "finished", "full" and so on."""
    entrance = f"{study.get_absolute_url()}?simulate={simulation_pass(study)}"
    connect: Callable[[], httpx.Client]
    if url:
        connect = partial(httpx.Client, base_url=url, timeout=60)
    else:
        transport = httpx.WSGITransport(get_wsgi_application())
        connect = partial(httpx.Client, base_url="http://localhost", transport=transport)

    def take_part(number: int) -> str:
        try:
            with connect() as client:
                return _Visit(client, np.random.default_rng([seed, number])).walk(entrance)
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise FlipwiseError(f"Cannot reach {url}: {error}") from error
        finally:
            connection.close()

    earlier = study.participants.count()  # a second call sends different people
    with ThreadPoolExecutor(concurrency) as threads:
        return Counter(threads.map(take_part, range(earlier, earlier + participants)))


class _Visit:
    def __init__(self, client: httpx.Client, rng: np.random.Generator) -> None:
        self.client = client
        self.rng = rng
        self.keenness = rng.normal(0, 0.4)

    def walk(self, entrance: str) -> str:
        arrival = self._send("POST", entrance, data={"visitor": secrets.token_hex(16)})
        if not arrival.is_redirect:
            return arrival.headers["Flipwise-Exit"]
        token = arrival.headers["Location"].split("/")[-2]
        self.client.headers["Authorization"] = f"Bearer {token}"
        state = self._send("GET", f"{API}/state/").json()
        while state["assignment"]:
            state = self._rewrite(state["assignment"])
        return "finished"

    def _rewrite(self, assignment: dict[str, Any]) -> Any:
        words = [word for segment in assignment["segments"] for word in segment["words"]]
        editable = assignment["editable"]
        ease = random.Random(" ".join(words)).gauss(0, 0.4) + 0.3 * math.log(len(editable) / 10)
        wanted = min(1 + self.rng.poisson(math.exp(self.keenness + ease)), len(editable))
        url = f"{API}/assignments/{assignment['id']}"
        for word in self.rng.choice(editable, wanted, replace=False).tolist():
            edit = {"start": word, "end": word + 1, "text": f"[simulated: not {words[word][:50]}]"}
            self._send("PUT", f"{url}/rewrites/{uuid.uuid4()}/", json={"edits": [edit]})
        return self._send("POST", f"{url}/finish/").json()

    def _send(self, method: str, path: str, **content: Any) -> httpx.Response:
        response = self.client.request(method, path, **content)
        if response.is_error:
            raise FlipwiseError(
                f"{self.client.base_url} answered {method} {path.partition('?')[0]} with "
                f"{response.status_code}. Does it serve this installation?"
            )
        return response
