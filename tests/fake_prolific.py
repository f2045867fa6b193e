"""A stand-in for Prolific's API on loopback, with its documented quirks."""

import json
import re
import threading
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "fake-token"
PAGE_SIZE = 2


class FakeProlific(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.statuses = {}
        self.cents = Counter()
        self.bulks = []
        self.pay_calls = 0
        self.reports_bonuses = False  # they take minutes to show
        self.unit = 100
        self.pay_fault = None
        """(whether it pays, the status to answer with or None to hang up)"""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, method, path, query, body):
        if (method, path) == ("GET", "/submissions/"):
            return self._list(int(query["page"]))
        if match := re.fullmatch(r"/submissions/of-(\w+)/transition/", path):
            if (status := self.statuses[match[1]]) != "AWAITING REVIEW":
                return 400, {"error": f"Cannot approve a submission that is {status}"}
            self.statuses[match[1]] = "APPROVED"
            return 200, {}
        if path == "/submissions/bonus-payments/":
            lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
            if any(person not in self.statuses for person, _ in lines):
                return 400, {"error": "Not in this study"}
            self.bulks.append(
                {person: int(Decimal(amount) * self.unit) for person, amount in lines}
            )
            amount = sum(self.bulks[-1].values())
            return 201, {
                "id": f"b{len(self.bulks)}",
                "amount": amount,
                "total_amount": amount * 1.4,
            }
        match = re.fullmatch(r"/bulk-bonus-payments/b(\d+)/pay/", path)
        self.pay_calls += 1
        pays, status = self.pay_fault or (True, 202)
        if pays:
            self.cents.update(self.bulks[int(match[1]) - 1])
        return status, {}

    def _list(self, page):
        everyone = [
            {
                "id": f"of-{person}",
                "participant_id": person,
                "status": status,
                "bonus_payments": [self.cents[person]] if self.reports_bonuses else [],
            }
            for person, status in self.statuses.items()
        ]
        results = everyone[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        more = "more" if page * PAGE_SIZE < len(everyone) else None
        status = 200 if results or page == 1 else 404
        return status, {"results": results, "_links": {"next": {"href": more}}}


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

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
