"""A small peer in Python's standard library, with three ways to make sure of a reply."""
import argparse, json, platform, sys

class Failure(Exception):
    """Raised with a JSON-RPC error's code, message and data."""

class FileResult(dict):
    """A typed result: only its _meta can hold something with no JSON form."""
    def __init__(self, content, **rest): super().__init__(content=str(content), **rest)

class Unprintable(Exception):
    def __str__(self): raise self

def throw(error): raise error

KEPT = {"ok": True, "_meta": {"mine": 1}}
CASES = {
    "result/plain": lambda: {"ok": True},
    "result/opaque": lambda: {"value": {1, 2}},
    "result/nan": lambda: {"value": float("nan")},
    "typed/opaque": lambda: FileResult("x", _meta={"value": {1, 2}}),
    "error/data": lambda: throw(Failure(-32002, "Resource not found", {"uri": "x"})),
    "error/opaque-data": lambda: throw(Failure(-32002, "Resource not found", {1, 2})),
    "error/nan-data": lambda: throw(Failure(-32002, "Resource not found", {"value": float("nan")})),
    "error/validation": lambda: throw(Failure(-32602, "Invalid params", {"rejected": b"content"})),
    "error/plain": lambda: throw(ValueError("boom")),
    "error/unprintable": lambda: throw(Unprintable()),
    "alias/kept": lambda: KEPT,
    "alias/kept-nested": lambda: {"kept": KEPT},
    "alias/odd-meta": lambda: {"ok": True, "_meta": 7},
}
loaded = {}

def load(key, value, method=None, **_):
    loaded[key] = FileResult(**value) if method == "fs/read_text_file" and value else value
    return {}

METHODS = {
    "_bench/hello": lambda p: {"contract": 1, "name": "python", "version": platform.python_version(), "cases": list(CASES)},
    "_bench/case": lambda p: CASES[p["name"]](),
    "_bench/load": lambda p: load(**p),
    "_bench/get": lambda p: loaded[p["key"]],
}

encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode

# A design raises for a reply that has no JSON form. It returns the reply, or its text.

def gate(reply):
    """Encode it all as a check, and throw the text away."""
    encode(reply)
    return reply

def persite(reply):
    """Check only the parts whose type does not vouch for them."""
    part = reply["error"]["data"] if "error" in reply else reply["result"]
    encode(part.get("_meta") if type(part) is FileResult else part)
    return reply

def single(reply):
    """Encode once, and send that text."""
    return encode(reply)

def result(id, value): return {"jsonrpc": "2.0", "id": id, "result": value}

def error(id, code, message, data=None):
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message, "data": data}}

def describe(cause):
    try: return str(cause)
    except Exception: return f"<unprintable {type(cause).__name__}>"

def answer(line, prepare):
    try: request = json.loads(line)
    except (ValueError, RecursionError): return error(None, -32700, "Parse error")
    if isinstance(request, dict) and "method" not in request and request.keys() & {"result", "error"}:
        return None  # a response, which must not be answered
    if not isinstance(request, dict) or not isinstance(request.get("method"), str):
        return error(None, -32600, "Invalid request")
    if "id" not in request: return None
    id, handler = request["id"], METHODS.get(request["method"])
    if not handler: return error(id, -32601, "Method not found")
    try:
        try: return prepare(result(id, handler(request.get("params"))))
        except Failure as failure: return prepare(error(id, *failure.args))
    except Exception as cause:  # from the handler, or from preparing its result or its error
        return error(id, -32603, "Internal error", {"details": describe(cause)})

DESIGNS = {"gate": gate, "persite": persite, "single": single}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--design", choices=DESIGNS, default="single")
parser.add_argument("--text-input", action="store_true", help="read as text, so that one invalid byte ends the peer")
args = parser.parse_args()

for line in open(0, encoding="utf-8") if args.text_input else sys.stdin.buffer:
    if line.strip() and (reply := answer(line, DESIGNS[args.design])):
        text = reply if isinstance(reply, str) else encode(reply)  # kept as long under every design
        print(text, flush=True)
