import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { beforeEach, test } from "node:test";

import { Outbox, uuid } from "../../static/annotate/outbox.js";
import { Store } from "../../static/annotate/store.js";
import { emptyStorage } from "./storage.js";

const put = (path) => ({ method: "PUT", path, body: {} });
const foreign = (status, body) => (response) => response.writeHead(status).end(body);
const reply = (status, body) => (response) => {
  response.writeHead(status, { "Flipwise-Reply": "yes" }).end(JSON.stringify(body));
};

beforeEach(emptyStorage);

/** A server that gives these answers in turn. */
async function serve(context, ...answers) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    answers.shift()(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return { api: `http://127.0.0.1:${server.address().port}/`, token: "secret", state: {}, seen };
}

/** An outbox that does not wait between tries. `reached` resolves once it has that stage. */
function open(server, stage) {
  let done;
  const reached = new Promise((resolve) => (done = resolve));
  const outbox = new Outbox(server, new Store(server.token), () => {
    if (outbox.state.stage === stage) done();
    if (outbox.status === "waiting") setImmediate(() => outbox.refresh());
  });
  return { outbox, reached };
}

test("a request is repeated until Flipwise itself answers, and the next waits", async (t) => {
  const failures = [
    (response) => response.destroy(),
    reply(503, {}),
    reply(429, {}),
    foreign(200, "<h1>Sign in to the Wi-Fi</h1>"),
    foreign(404, "<h1>No such host</h1>"),
    foreign(403, '{"detail": "Forbidden"}'),
  ];
  const stages = [1, 2, 3].map((stage) => reply(200, { stage }));
  const server = await serve(t, ...failures, ...stages);
  const { outbox, reached } = open(server, 3);
  outbox.send(put("a"), put("b"));
  await reached;
  assert.deepEqual(server.seen, [...Array(7).fill("PUT /a"), "PUT /b", "GET /state/"]);
  assert.deepEqual(Object.keys(localStorage), []);
});

test("a refusal is kept until it is read, and all is never called saved after it", async (t) => {
  const server = await serve(t, reply(409, { detail: "Taken." }), reply(200, { stage: 1 }));
  const { outbox, reached } = open(server, 1);
  outbox.send({ ...put("a"), about: { texts: ["old"], answer: "new" } });
  await reached;
  const later = open(server).outbox;
  assert.deepEqual(
    later.notices.map(({ about, detail }) => [about.answer, detail]),
    [["new", "Taken."]],
  );
  later.markRead(later.notices[0]);
  assert.deepEqual([later.notices, later.allSaved], [[], false]);
});

test("what release 0.1.0 left queued is sent first, but not for another participant", async (t) => {
  const server = await serve(t, reply(200, { stage: 1 }), reply(200, { stage: 2 }));
  new Store(server.token).set(`outbox:${Date.now() + 1e6}:000000:${uuid()}`, put("old"));
  assert.equal(open({ ...server, token: "other" }).outbox.busy, false);
  const { outbox, reached } = open(server, 2);
  outbox.send(put("new"));
  await reached;
  assert.deepEqual(server.seen, ["PUT /old", "PUT /new"]);
});

test("a slow refresh does not replace the newer state of a save", async (t) => {
  let arrived;
  const slow = new Promise((resolve) => (arrived = resolve));
  const newer = reply(200, { stage: "new" });
  const { outbox, reached } = open(await serve(t, arrived, newer, newer), "new");
  const refreshed = outbox.refresh();
  const response = await slow;
  outbox.send(put("a"));
  await reached;
  reply(200, { stage: "old" })(response);
  await refreshed;
  assert.equal(outbox.state.stage, "new");
  while (outbox.requests.length) await new Promise(setImmediate);
});

test("without storage a request is still sent, and known not to be durable", async (t) => {
  delete globalThis.localStorage;
  const { outbox, reached } = open(await serve(t, reply(200, { stage: 1 })), 1);
  outbox.send(put("a"));
  assert.equal(outbox.durable, false);
  await reached;
  assert.equal(outbox.allSaved, true);
});

test("ids are version 4 UUIDs", () => {
  assert.match(uuid(), /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});
