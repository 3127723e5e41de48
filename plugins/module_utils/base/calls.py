"""Runs the function that the controller names."""

from __future__ import annotations

import traceback
from importlib import import_module

from . import jobs
from .errors import Json, NodeError


def answer(package: str, request: Json) -> Json:
    def work() -> Json:
        try:
            function = getattr(import_module(f"{package}.{request['module']}"), request["function"])
            return {"result": function(**request["arguments"])}
        except NodeError as error:
            return {"error": str(error), "code": error.code, "traceback": traceback.format_exc()}
        except OSError as error:
            return {"error": str(error), "traceback": traceback.format_exc()}
        except Exception as error:  # A defect of ours, which the controller must still hear of.
            return {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}

    return jobs.start_or_await(request["job"], work, request["wait"]) if request["job"] else work()
