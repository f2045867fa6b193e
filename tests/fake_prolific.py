"""A stand-in for Prolific's API on loopback.

It is strict: it refuses what the API does not document, and answers with documented fields only.
"""

import json
import math
import re
import threading
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "fake-token"
PAGE_SIZE = 2
FEE = 1.4
_REQUIRED = {"name", "description", "external_study_url", "prolific_id_option", "reward"}
_REQUIRED |= {"total_available_places", "estimated_completion_time", "completion_codes"}
_OPTIONAL = {"internal_name", "project", "metadata", "maximum_allowed_time", "filters"}
_OPTIONAL |= {"device_compatibility", "study_labels"}
_CODE_TYPES = {"COMPLETED", "NO_CONSENT", "FAILED_ATTENTION_CHECK", "SCREENED_OUT", "OTHER"}
_ACTIONS = {"MANUALLY_REVIEW": {"action"}, "REQUEST_RETURN": {"action", "return_reason"}}
_MOVES = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
}


class _Refused(Exception):
    pass


def _require(condition, detail, status=400):
    if not condition:
        raise _Refused(status, {"error": {"status": status, "detail": detail}})


def a_study(study_id, **fields):
    known = {"status": "ACTIVE", "reward": 200, "total_available_places": 4}
    return {"id": study_id, **known, **fields}


class FakeProlific(ThreadingHTTPServer):
    """A person's submission has the id `of-PERSON`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.statuses = {}
        self.homes = {}
        """By person, their study's id and its parent's. Others are in whichever is asked for."""
        self.studies = {"s1": a_study("s1")}
        self.filters = {
            "fluent-languages": {"choices": {"19": "English", "28": "German"}},
            "approval_rate": {},
            "previous_studies_blocklist": {},
        }
        self.balance = 100_000
        self.cents = Counter()
        self.bulks = []
        self.pay_calls = 0
        self.requests = []
        self.reports_bonuses = False  # they take minutes to show
        self.unit = 100
        self.pay_fault = None
        """(whether it pays, the status to answer with or None to hang up)"""
        self.faults = {}
        """Likewise, by a pattern for "METHOD path"."""
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, method, path, query, body):
        line = f"{method} {path}"
        fault = next(
            (one for pattern, one in self.faults.items() if re.search(pattern, line)), None
        )
        with self._lock:
            self.requests.append(line)
            try:
                answer = self._route(line, query, body) if not fault or fault[0] else None
            except _Refused as refusal:
                answer = refusal.args
        return (fault[1], {}) if fault else answer

    def _route(self, line, query, body):
        for pattern, handler in {
            "GET /submissions/": self._list,
            "POST /submissions/bonus-payments/": self._prepare,
            r"GET /submissions/([^/]+)/": self._submission,
            r"POST /submissions/of-([\w-]+)/transition/": self._approve,
            r"POST /bulk-bonus-payments/b(\d+)/pay/": self._pay,
            "GET /workspaces/": lambda *_: (200, {"results": [{"id": "w", "title": "Lab"}]}),
            "GET /workspaces/w/projects/": lambda *_: (
                200,
                {"results": [{"id": "p", "title": "P"}]},
            ),
            "GET /workspaces/w/balance/": self._balance,
            "GET /filters/": self._catalogue,
            "POST /study-cost-calculator/": self._quote,
            "GET /projects/p/studies/": self._project,
            "POST /studies/": self._create,
            r"GET /studies/(\w+)/": lambda _query, _body, key: (200, self._study(key)),
            r"PATCH /studies/(\w+)/": self._patch,
            r"POST /studies/(\w+)/transition/": self._move,
        }.items():
            if match := re.fullmatch(pattern, line):
                return handler(query, body, *match.groups())
        return _require(False, "No such route", 404)

    def _of(self, study_id):
        return [one for one in self.statuses if self.homes.get(one, [study_id])[0] == study_id]

    def _list(self, query, _body):
        _require(query.get("ordering") == "started_at", "Pages have no order")
        page, everyone = int(query["page"]), self._of(query["study"])
        results = [
            {"id": f"of-{person}", "participant_id": person, "status": self.statuses[person]}
            for person in everyone[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        ]
        _require(results or page == 1, "No such page", 404)
        more = "more" if page * PAGE_SIZE < len(everyone) else None
        return 200, {"results": results, "_links": {"next": {"href": more}}}

    def _submission(self, _query, _body, key):
        _require((person := key.removeprefix("of-")) in self.statuses, "No such submission", 404)
        own, parent = self.homes.get(person, ("s1", None))
        return 200, {
            **{"id": key, "participant": person, "status": self.statuses[person]},
            **{"study_id": own, "parent_study_id": parent},
            "bonus_payments": [self.cents[person]] if self.reports_bonuses else [],
        }

    def _approve(self, _query, body, person):
        status = self.statuses[person]
        _require(body == {"action": "APPROVE"}, "Unknown action")
        _require(status == "AWAITING REVIEW", f"Cannot approve a submission that is {status}")
        self.statuses[person] = "APPROVED"
        return 200, {}

    def _prepare(self, _query, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        _require(all(one in self._of(body["study_id"]) for one, _ in lines), "Not in this study")
        self.bulks.append({person: int(Decimal(amount) * self.unit) for person, amount in lines})
        amount = sum(self.bulks[-1].values())
        return 201, {"id": f"b{len(self.bulks)}", "amount": amount, "total_amount": amount * FEE}

    def _pay(self, _query, _body, number):
        self.pay_calls += 1
        pays, status = self.pay_fault or (True, 202)
        if pays:
            self.cents.update(self.bulks[int(number) - 1])
        return status, {}

    def _balance(self, *_):
        amounts = dict.fromkeys(("total_balance", "available_balance"), self.balance)
        return 200, {"currency_code": "USD", **amounts}

    def _catalogue(self, *_):
        return 200, {"results": [{"filter_id": key, **one} for key, one in self.filters.items()]}

    def _quote(self, _query, body):
        _require(body.keys() == {"reward", "total_available_places"}, "Unknown fields")
        return 200, {"total_cost": round(body["reward"] * body["total_available_places"] * FEE)}

    def _project(self, *_):
        return 200, {"results": [{"id": key} for key in reversed(self.studies)]}

    def _study(self, key):
        _require(key in self.studies, "No such study", 404)
        return self.studies[key]

    def _check(self, body):
        _require(_REQUIRED <= body.keys() <= _REQUIRED | _OPTIONAL, "Missing or unknown fields")
        minutes, codes = body["estimated_completion_time"], body["completion_codes"]
        _require(type(body["reward"]) is int, "The reward is in cents")
        _require(body["reward"] * 60 >= 800 * minutes, "The hourly rate is too low")
        _require(body["maximum_allowed_time"] >= 2 + 2 * minutes + 2 * math.sqrt(minutes), "Time")
        _require(len({one["code"] for one in codes}) == len(codes), "Codes repeat")
        for code in codes:
            _require(code["code_type"] in _CODE_TYPES, "Unknown type of code")
            _require(all(one.keys() == _ACTIONS.get(one["action"]) for one in code["actions"]), "?")
        _require(set(body["device_compatibility"]) <= {"desktop", "tablet", "mobile"}, "Devices")
        _require(all(one["filter_id"] in self.filters for one in body["filters"]), "Filters")

    def _create(self, _query, body):
        self._check(body)
        key = f"s{len(self.studies) + 1}"
        self.studies[key] = a_study(key, status="UNPUBLISHED", **body)
        return 201, self.studies[key]

    def _charge(self, study, places):
        _require((cost := round(study["reward"] * places * FEE)) <= self.balance, "No funds")
        self.balance -= cost

    def _patch(self, _query, body, key):
        if (study := self._study(key))["status"] == "UNPUBLISHED":
            self._check(body)
        else:
            _require(body.keys() == {"total_available_places"}, "It is published")
            more = body["total_available_places"] - study["total_available_places"]
            _require(more >= 0, "Places can only grow")
            self._charge(study, more)
            study["status"] = "ACTIVE" if more and study["status"] != "PAUSED" else study["status"]
        study.update(body)
        return 200, study

    def _move(self, _query, body, key):
        study = self._study(key)
        _require(status := _MOVES.get((study["status"], body["action"])), "Not from this status")
        if body["action"] == "PUBLISH":
            self._charge(study, study["total_available_places"])
        study["status"] = status
        return 200, study


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, answer = 401, {}
        if self.headers["Authorization"] == f"Token {TOKEN}":
            status, answer = self.server.answer(
                self.command, url.path, dict(parse_qsl(url.query)), body
            )
        if status:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
