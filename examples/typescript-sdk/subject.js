// A subject on the TypeScript ACP SDK, with the four methods as extension methods.
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";
import { z } from "zod";
import manifest from "./package.json" with { type: "json" };

const opaque = 1n;
const keptResult = { ok: true, _meta: { mine: 1 } };
const file = (_meta) => ({ content: "x", _meta });
const notFound = (data) => new RequestError(-32002, "Resource not found", data);
const fail = (error) => {
  throw error;
};

function cycle() {
  const value = {};
  return Object.assign(value, { self: value });
}

class Unprintable extends Error {
  get message() {
    throw new Error("no text");
  }
}

class Tags extends Set {
  toJSON() {
    return [...this];
  }
}

const cases = {
  "result/plain": () => ({ ok: true }),
  "result/nil": () => undefined,
  "result/text": () => '"quoted" \0 \u2028 😀',
  "result/opaque": () => ({ value: opaque }),
  "result/nan": () => ({ value: NaN }),
  "result/cycle": cycle,
  "result/late": () => ["x".repeat(1 << 20), opaque],
  "result/hook-fails": () => ({ toJSON: () => fail(new Error("no JSON form")) }),
  "typed/converted": () => file({ tags: new Tags([1, 2]) }),
  "typed/opaque": () => file({ value: opaque }),
  "typed/nan": () => file({ value: NaN }),
  "error/data": () => fail(notFound({ uri: "x" })),
  "error/opaque-data": () => fail(notFound(opaque)),
  "error/nan-data": () => fail(notFound({ value: NaN })),
  "error/validation": () => z.object({ content: z.string() }).parse({ content: opaque }),
  "error/plain": () => fail(new Error("boom")),
  "error/json-text": () => fail(new Error('{"reason":"quota"}')),
  "error/unprintable": () => fail(new Unprintable()),
  "handler/panic": () => fail("boom"),
  "handler/panic-cycle": () => fail(cycle()),
  "alias/kept": () => keptResult,
  "alias/kept-nested": () => ({ kept: keptResult }),
  "alias/frozen": () => Object.freeze({ ok: true }),
  "alias/odd-meta": () => ({ ok: true, _meta: 7 }),
};

// The SDK's result types are plain objects, so a parsed value is already one.
const kept = new Map();
const asIs = (params) => params;

agent({ name: "typescript-sdk" })
  .onRequest("initialize", () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest("_bench/hello", asIs, () => ({
    contract: 1,
    name: "@agentclientprotocol/sdk",
    version: manifest.dependencies["@agentclientprotocol/sdk"],
    cases: Object.keys(cases),
  }))
  .onRequest("_bench/case", asIs, ({ params }) => cases[params.name]())
  .onRequest("_bench/load", asIs, ({ params }) => {
    kept.set(params.key, params.value);
    return {};
  })
  .onRequest("_bench/get", asIs, ({ params }) => kept.get(params.key))
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
