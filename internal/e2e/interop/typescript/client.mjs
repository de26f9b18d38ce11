// A client built on the TypeScript ACP SDK. It takes two turns, of which it
// cancels the first, and prints what it saw.
//
//   node client.mjs stdio COMMAND... | ws URL | http URL
//
// Its input is {greeting, uri, path, content}: the prompt, and the one file it has.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { json } from "node:stream/consumers";
import { client, methods, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";
import { createHttpStream } from "@agentclientprotocol/sdk/experimental/http-client";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { WebSocket } from "ws";

const [transport, target, ...args] = process.argv.slice(2);
const { greeting, uri, path, content } = await json(process.stdin);

let child;
const stream = {
  stdio() {
    child = spawn(target, args, { stdio: ["pipe", "pipe", "inherit"] });
    return ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  },
  ws: () => createWebSocketStream(target.replace(/^http/, "ws"), { WebSocket }),
  http: () => createHttpStream(target),
}[transport]();

let said = "";
let stalled; // called in place of reading the file, during the first turn

const saw = await client({ name: "interop" })
  .onRequest(methods.client.fs.readTextFile, ({ params }) => {
    if (params.path !== path) throw RequestError.resourceNotFound(params.path);
    return stalled ? stalled() : { content };
  })
  .onNotification(methods.client.session.update, ({ params }) => {
    said += params.update.content.text;
  })
  .connectWith(stream, async (agent) => {
    const { agentInfo } = await agent.request(methods.agent.initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: { fs: { readTextFile: true } },
    });
    const { sessionId } = await agent.request(methods.agent.session.new, { cwd: "/project", mcpServers: [] });
    const turn = async (...prompt) => (await agent.request(methods.agent.session.prompt, { sessionId, prompt })).stopReason;
    const link = { type: "resource_link", name: "menu", uri };

    stalled = async () => {
      await agent.notify(methods.agent.session.cancel, { sessionId });
      await cancelled;
      return { content: "too late" };
    };
    const cancelled = turn(link);
    const first = await cancelled;
    stalled = undefined;
    const second = await turn({ type: "text", text: greeting }, link);
    return { agent: agentInfo.name, first, second, said };
  });

child?.stdin.end();
console.log(JSON.stringify(saw));
