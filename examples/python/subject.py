"""A subject in Python's standard library: encode once, and catch the error there."""
import json, platform, sys

class Failure(Exception):
    """Raised with a JSON-RPC error's code, message and data."""

class Unprintable(Exception):
    def __str__(self): raise self

def throw(error): raise error

CASES = {
    "result/plain": lambda: {"ok": True},
    "result/opaque": lambda: {"value": {1, 2}},
    "result/nan": lambda: {"value": float("nan")},
    "error/data": lambda: throw(Failure(-32002, "Resource not found", {"uri": "x"})),
    "error/opaque-data": lambda: throw(Failure(-32002, "Resource not found", {1, 2})),
    "error/plain": lambda: throw(ValueError("boom")),
    "error/unprintable": lambda: throw(Unprintable()),
}
kept = {}
METHODS = {
    "_bench/hello": lambda p: {"contract": 1, "name": "python", "version": platform.python_version(), "cases": list(CASES)},
    "_bench/case": lambda p: CASES[p["name"]](),
    "_bench/load": lambda p: kept.update({p["key"]: p["value"]}) or {},
    "_bench/get": lambda p: kept[p["key"]],
}

def reply(id, **outcome):
    return json.dumps({"jsonrpc": "2.0", "id": id, **outcome}, allow_nan=False, separators=(",", ":"))

def error(id, code, message, data=None):
    return reply(id, error={"code": code, "message": message, "data": data})

def describe(cause):
    try: return str(cause)
    except Exception: return f"<unprintable {type(cause).__name__}>"

def answer(line):
    try: request = json.loads(line)
    except (ValueError, RecursionError): return error(None, -32700, "Parse error")
    if not isinstance(request, dict) or not isinstance(request.get("method"), str):
        return error(None, -32600, "Invalid request")
    if "id" not in request: return None
    id, handler = request["id"], METHODS.get(request["method"])
    if not handler: return error(id, -32601, "Method not found")
    try:
        try: return reply(id, result=handler(request.get("params")))
        except Failure as failure: return error(id, *failure.args)
    except Exception as cause:  # from the handler, or from encoding its result or its error's data
        return error(id, -32603, "Internal error", {"details": describe(cause)})

for line in sys.stdin.buffer:
    if line.strip() and (frame := answer(line)):
        print(frame, flush=True)
