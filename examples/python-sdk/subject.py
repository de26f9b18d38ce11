"""A subject on the ACP Python SDK, with the four methods as extension methods."""

import argparse
import asyncio
from importlib.metadata import version

import acp.agent.connection
from acp import PROTOCOL_VERSION, RequestError, run_agent, schema

from designs import DESIGNS

SDK = "agent-client-protocol"
OPAQUE = object()  # not a set, which pydantic would write as an array
NAN = float("nan")
KEPT = {"ok": True, "_meta": {"mine": 1}}


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError("no text")


def throw(error):
    raise error


def not_found(data):
    raise RequestError(-32002, "Resource not found", data)


def file(**meta):
    return schema.ReadTextFileResponse(content="x", field_meta=meta)


def cycle():
    value = {}
    value["self"] = value
    return value


CASES = {
    "result/plain": lambda: {"ok": True},
    "result/nil": lambda: None,
    "result/text": lambda: '"quoted" \0 \u2028 😀',
    "result/opaque": lambda: {"value": OPAQUE},
    "result/nan": lambda: {"value": NAN},
    "result/cycle": cycle,
    "result/bad-key": lambda: {(1, 2): "point"},
    "result/late": lambda: ["x" * (1 << 20), OPAQUE],
    "typed/converted": lambda: file(tags={1, 2}),
    "typed/opaque": lambda: file(value=OPAQUE),
    "typed/nan": lambda: file(value=NAN),
    "typed/cycle": lambda: file(value=cycle()),
    "error/data": lambda: not_found({"uri": "x"}),
    "error/opaque-data": lambda: not_found(OPAQUE),
    "error/nan-data": lambda: not_found({"value": NAN}),
    "error/validation": lambda: schema.ReadTextFileResponse(content=OPAQUE),
    "error/plain": lambda: throw(ValueError("boom")),
    "error/json-text": lambda: throw(ValueError('{"reason":"quota"}')),
    "error/unprintable": lambda: throw(Unprintable()),
    "alias/kept": lambda: KEPT,
    "alias/kept-nested": lambda: {"kept": KEPT},
    "alias/odd-meta": lambda: {"ok": True, "_meta": 7},
}

RESULTS = {
    "initialize": schema.InitializeResponse,
    "session/new": schema.NewSessionResponse,
    "session/list": schema.ListSessionsResponse,
    "session/prompt": schema.PromptResponse,
    "fs/read_text_file": schema.ReadTextFileResponse,
    "terminal/output": schema.TerminalOutputResponse,
}


class Agent:
    def __init__(self):
        self.kept = {}

    async def initialize(self, **_):
        return schema.InitializeResponse(protocol_version=PROTOCOL_VERSION)

    async def ext_method(self, method, params):
        match method:  # the SDK has taken off the underscore
            case "bench/get":
                return self.kept[params["key"]]
            case "bench/load":
                value, model = params["value"], RESULTS.get(params.get("method"))
                self.kept[params["key"]] = model.model_validate(value) if model and value else value
                return {}
            case "bench/case":
                return CASES[params["name"]]()
            case "bench/hello":
                return {"contract": 1, "name": SDK, "version": version(SDK), "cases": list(CASES)}
        raise RequestError.method_not_found("_" + method)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--design", choices=DESIGNS, default="stock")
acp.agent.connection.Connection = DESIGNS[parser.parse_args().design]
asyncio.run(run_agent(Agent()))
