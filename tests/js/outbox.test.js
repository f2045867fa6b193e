import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { beforeEach, test } from "node:test";

import { Outbox, uuid } from "../../static/annotate/outbox.js";
import { Store } from "../../static/annotate/store.js";

const put = (path) => ({ method: "PUT", path, body: {} });
const reply = (status, body) => (response) => response.writeHead(status).end(body);

beforeEach(() => {
  const methods = {
    getItem: (key) => localStorage[key] ?? null,
    setItem: (key, value) => (localStorage[key] = value),
    removeItem: (key) => delete localStorage[key],
  };
  globalThis.localStorage = Object.create(methods);
});

/** A server that gives these answers in turn. */
async function serve(context, ...answers) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    answers.shift()(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return { api: `http://127.0.0.1:${server.address().port}/`, token: "secret", seen };
}

/** An outbox that does not wait between tries. `heard` resolves after that many answers. */
function open(server, answers = 1) {
  const events = [];
  let done;
  const heard = new Promise((resolve) => (done = resolve));
  const hear = (event) => events.push(event) === answers && done(events);
  const outbox = new Outbox(server, new Store(server.token), {
    onState: hear,
    onRefusal: hear,
    onStatus: (status) => status === "waiting" && setImmediate(() => outbox.flush()),
  });
  return { outbox, heard };
}

test("a request is repeated until the server itself answers, and the next waits", async (t) => {
  const server = await serve(
    t,
    (response) => response.destroy(),
    reply(503),
    reply(429),
    reply(200, "<h1>Sign in to the Wi-Fi</h1>"),
    reply(200, "1"),
    reply(200, "2"),
  );
  const { outbox, heard } = open(server, 2);
  outbox.send(put("a"));
  outbox.send(put("b"));
  assert.deepEqual(await heard, [1, 2]);
  assert.deepEqual(server.seen, [...Array(5).fill("PUT /a"), "PUT /b"]);
  assert.deepEqual(Object.keys(localStorage), []);
});

test("a conflict is reported, not repeated, and the state is fetched", async (t) => {
  const server = await serve(t, reply(409, '{"detail": "Taken."}'), reply(200, "1"));
  const { outbox, heard } = open(server, 2);
  outbox.send(put("a"));
  assert.deepEqual(await heard, [{ status: 409, detail: "Taken." }, 1]);
  assert.deepEqual(server.seen, ["PUT /a", "GET /state/"]);
});

test("a later page sends what is left, but not for another participant", async (t) => {
  const server = await serve(t, reply(200, "1"));
  new Store(server.token).set("outbox:1", put("a"));
  assert.equal(open({ ...server, token: "other" }).outbox.busy, false);
  const { outbox, heard } = open(server);
  outbox.flush();
  assert.deepEqual(await heard, [1]);
});

test("a slow refresh does not replace the newer state of a save", async (t) => {
  let arrived;
  const slow = new Promise((resolve) => (arrived = resolve));
  const { outbox, heard } = open(await serve(t, arrived, reply(200, '"new"')));
  const refreshed = outbox.refresh();
  const response = await slow;
  outbox.send(put("a"));
  const events = await heard;
  response.end('"old"');
  await refreshed;
  assert.deepEqual(events, ["new"]);
});

test("without storage a request is still sent, and known not to be durable", async (t) => {
  delete globalThis.localStorage;
  const { outbox, heard } = open(await serve(t, reply(200, "1")));
  outbox.send(put("a"));
  assert.equal(outbox.durable, false);
  assert.deepEqual(await heard, [1]);
});

test("ids are version 4 UUIDs", () => {
  assert.match(uuid(), /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});
