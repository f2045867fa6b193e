"""Which workers are alive. Each writes to the database, since not every broker can ask them."""

import logging
import threading
import time

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from sensitivity.jobs.claims import HEARTBEAT
from sensitivity.models import Worker
from sensitivity.models.jobs import Lane

logger = logging.getLogger(__name__)
_MISSED_BEATS = 3
_STARTING = "starting"


def _alive() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - _MISSED_BEATS * HEARTBEAT)


def live_workers(lane: Lane = Lane.LONG) -> int:
    return _alive().filter(lane__in=(lane, "")).exclude(name=_STARTING).count()


def expect_workers() -> None:
    """Some are being started, which takes them longer than it takes the web server."""
    announce(_STARTING)


def are_starting() -> bool:
    return _alive().filter(name=_STARTING).exists()


def announce(name: str, lane: str = "") -> None:
    Worker.objects.filter(seen_at__lt=timezone.now() - _MISSED_BEATS * HEARTBEAT).delete()
    Worker.objects.update_or_create(name=name, defaults={"seen_at": timezone.now(), "lane": lane})


def keep_announcing(name: str, lane: str = "") -> None:
    def beat() -> None:
        while True:
            try:
                announce(name, lane)
            except DatabaseError as error:
                logger.warning("A worker could not announce itself: %s", error)
            finally:
                connection.close()
            time.sleep(HEARTBEAT.total_seconds())

    threading.Thread(target=beat, daemon=True).start()
