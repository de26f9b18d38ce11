"""Three ways to make the ACP Python SDK sure of a reply. Each is a change inside the SDK."""

import json
from types import SimpleNamespace

import acp.task.sender
from acp import RequestError
from acp.connection import Connection
from pydantic import BaseModel

# Raises for a value with no JSON form. Left to itself, json would write a bare NaN.
check = json.JSONEncoder(allow_nan=False).encode


def refusal(id, cause):
    try:
        details = str(cause)
    except Exception:
        details = f"<unprintable {type(cause).__name__}>"
    error = RequestError.internal_error({"details": details})
    return {"jsonrpc": "2.0", "id": id, "error": error.to_error_obj()}


class Gate(Connection):
    """Encodes each reply as a check, and throws the text away."""

    async def _execute_request(self, request):
        try:
            reply = await super()._execute_request(request)
            check(reply)
            return reply
        except Exception as cause:
            return refusal(request["id"], cause)


class PerSite(Connection):
    """Checks only what pydantic has not already turned into JSON's types."""

    def __init__(self, handler, *args, **options):
        async def checked(method, params, is_notification):
            result = await handler(method, params, is_notification)
            if not isinstance(result, BaseModel):
                check(result)
            return result

        super().__init__(checked, *args, **options)

    async def _execute_request(self, request):
        try:
            reply = await super()._execute_request(request)
            if "error" in reply:  # a handler's data, or the SDK's own about a failed validation
                check(reply["error"])
            return reply
        except Exception as cause:
            return refusal(request["id"], cause)


class Single(Connection):
    """Gives an error branch to the one encode that the SDK makes already."""

    def __init__(self, *args, **options):
        acp.task.sender.json = SimpleNamespace(dumps=self.dumps)  # in the SDK, edit MessageSender.send
        super().__init__(*args, **options)

    @staticmethod
    def dumps(message, **options):
        try:
            return json.dumps(message, allow_nan=False, **options)
        except Exception as cause:
            if "method" in message:  # a request or a notification has a caller here to tell
                raise
            return json.dumps(refusal(message["id"], cause), **options)

    async def _execute_request(self, request):
        try:
            return await super()._execute_request(request)
        except Exception as cause:  # the SDK prints a handler's exception, and that can fail
            return refusal(request["id"], cause)


DESIGNS = {"stock": Connection, "gate": Gate, "persite": PerSite, "single": Single}
