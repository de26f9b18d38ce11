"""A client built on the Python ACP SDK. It takes two turns, of which it cancels
the first, and prints what it saw.

    python client.py COMMAND...

Its input is {greeting, uri, path, content}: the prompt, and the one file it has.
"""
import asyncio
import json
import sys

import acp
from acp.schema import ClientCapabilities, FileSystemCapabilities, ResourceContentBlock, TextContentBlock


class Client:
    def __init__(self, given):
        self.given = given
        self.said = ""
        self.stalled = None  # awaited in place of reading the file, during the first turn

    async def session_update(self, session_id, update, **_):
        self.said += update.content.text

    async def read_text_file(self, session_id, path, **_):
        if path != self.given["path"]:
            raise acp.RequestError.resource_not_found(path)
        if self.stalled:
            await self.stalled()
            return acp.ReadTextFileResponse(content="too late")
        return acp.ReadTextFileResponse(content=self.given["content"])


async def main():
    given = json.load(sys.stdin.buffer)
    client = Client(given)
    async with acp.spawn_agent_process(client, *sys.argv[1:]) as (agent, _):
        reads = ClientCapabilities(fs=FileSystemCapabilities(read_text_file=True))
        hello = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_capabilities=reads)
        session = (await agent.new_session(cwd="/project", mcp_servers=[])).session_id
        link = ResourceContentBlock(type="resource_link", name="menu", uri=given["uri"])

        async def turn(*prompt):
            return (await agent.prompt(session_id=session, prompt=list(prompt))).stop_reason

        async def cancel():
            await agent.cancel(session_id=session)
            await asyncio.shield(cancelled)

        client.stalled = cancel
        cancelled = asyncio.ensure_future(turn(link))
        first = await cancelled
        client.stalled = None
        second = await turn(TextContentBlock(type="text", text=given["greeting"]), link)
    print(json.dumps({"agent": hello.agent_info.name, "first": first, "second": second, "said": client.said}))


asyncio.run(main())
