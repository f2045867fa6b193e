"""Simulated participants, who go through a study by the same routes as a browser."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
from django.core.wsgi import get_wsgi_application
from django.db import connection

from annotate.models import Pool, Study
from annotate.simulation.habits import Habits, Script
from annotate.simulation.visit import Visit
from sensitivity.errors import FlipwiseError

FULL = "full"
_SHUT_OUT = {
    "closed": "The study is closed.",
    "bad_link": "That server has another secret key, so it admits no simulated participants.",
}


def require_admission(outcome: str) -> None:
    """Raise if a simulated participant left in a way that means that nobody can get in."""
    if outcome in _SHUT_OUT:
        raise FlipwiseError(_SHUT_OUT[outcome])


def simulate(
    study: Study,
    participants: int,
    *,
    concurrency: int = 1,
    url: str = "",
    seed: int = 0,
    dropouts: float = 0,
    careless: float = 0,
    effect: float = 0,
    script: Script | None = None,
) -> Counter[str]:
    """Send people through the study, and count how they left it: "finished", "full" and so on.

    `dropouts` and `careless` are each person's chance of being such. `effect` is the change in
    log mean flips for one unit of sensitivity. A text that is in `script` gets those rewrites.
    """
    habits = Habits.of(study, effect, script)
    connect: Callable[[], httpx.Client]
    if url:
        connect = partial(httpx.Client, base_url=url, timeout=60)
    else:
        transport = httpx.WSGITransport(get_wsgi_application())
        connect = partial(httpx.Client, base_url="http://localhost", transport=transport)

    def take_part(number: int) -> str:
        rng = np.random.default_rng([seed, number])
        drops_out, is_careless = rng.random(2) < (dropouts, careless)
        try:
            with connect() as client:
                visit = Visit(
                    study, client, rng, drops_out=drops_out, careless=is_careless, habits=habits
                )
                return visit.walk()
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise FlipwiseError(f"Cannot reach {url}: {error}") from error
        finally:
            connection.close()

    # Numbering goes on from the earlier ones, so that a second call gets other random people.
    earlier = study.participants.filter(pool=Pool.SIMULATED).count()
    with ThreadPoolExecutor(concurrency) as threads:
        return Counter(threads.map(take_part, range(earlier, earlier + participants)))
