"""Plain JSON calls to the API server, authenticated exactly as kubernetes.core's modules are."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import TypeVar
from urllib.parse import urlencode

from ..errors import ProvisionError
from ..model import Json

PAGE = 500
SECONDS = 30
CONFLICT_TRIES = 20
Result = TypeVar("Result")


class KubeError(ProvisionError):
    """Status 0 means that the server gave no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def passing(self) -> bool:
        return self.status in (0, 429) or self.status >= 500


class Kube:
    def __init__(self, kubeconfig: str = "", context: str = "") -> None:
        # Imported late: it is slow to load, and a fleet without Kubernetes need not have it.
        from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client

        try:
            client = get_api_client(kubeconfig=kubeconfig or None, context=context or None)
        except Exception as error:  # The client raises whatever its YAML, TLS and HTTP libraries raise.
            reason = str(error).strip().splitlines() or [type(error).__name__]
            raise KubeError(getattr(error, "status", 0) or 0, reason[0]) from error
        self._api = client.client.client

    def request(self, method: str, path: str, body: Json | None = None, **query: str | int) -> bytes:
        target = f"{path}?{urlencode(query)}"
        status, content = self._send(method, target, body)
        if status == 403:
            # A starting server refuses everything until it has read its RBAC rules. Only a ready one means it.
            self._send("GET", "/readyz", retry_on=(403, 500, 503))
            status, content = self._send(method, target, body)
        if status >= 400:
            message = json.loads(content).get("message", "") if content.startswith(b"{") else content.decode()
            raise KubeError(status, f"{method} {path}: {message.strip()} (HTTP {status})")
        return content

    def _send(
        self, method: str, target: str, body: Json | None = None, retry_on: tuple[int, ...] = (503,)
    ) -> tuple[int, bytes]:
        import urllib3

        configuration = self._api.configuration
        headers = {
            **self._api.default_headers,
            **{item["key"]: item["value"] for item in configuration.auth_settings().values() if item["value"]},
            "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
        }
        url, data = configuration.host + target, json.dumps(body) if body else None
        # Only what is safe to repeat is repeated, which rides out a restart of the API server.
        retries = urllib3.Retry(
            6,
            backoff_factor=0.5,
            status_forcelist=retry_on,
            allowed_methods=("GET", "PATCH", "DELETE"),
            raise_on_status=False,
        )
        try:
            response = self._api.rest_client.pool_manager.request(
                method, url, body=data, headers=headers, timeout=SECONDS, retries=retries
            )
        except urllib3.exceptions.HTTPError as error:
            raise KubeError(0, f"no answer from {configuration.host}: {getattr(error, 'reason', error)}") from error
        return response.status, response.data

    def get(self, path: str, **query: str | int) -> Json:
        """The object; empty if it, or its kind, does not exist."""
        try:
            return dict(json.loads(self.request("GET", path, None, **query)))
        except KubeError as error:
            if error.status == 404:
                return {}
            raise

    def items(self, path: str, **query: str | int) -> list[Json]:
        return list(self.stream(path, **query))

    def stream(self, path: str, **query: str | int) -> Iterator[Json]:
        token = ""
        while True:
            page = self.get(path, limit=PAGE, **query, **({"continue": token} if token else {}))
            yield from page.get("items") or []
            token = page.get("metadata", {}).get("continue", "")
            if not token:
                return

    def create(self, path: str, body: Json) -> Json:
        return dict(json.loads(self.request("POST", path, body)))

    def patch(self, path: str, body: Json) -> Json:
        return dict(json.loads(self.request("PATCH", path, body)))

    def delete(self, path: str, options: Json | None = None) -> None:
        try:
            self.request("DELETE", path, options)
        except KubeError as error:
            if error.status != 404:
                raise


def retry_conflicts(change: Callable[[], Result]) -> Result:
    """Repeat a read-and-write that another writer got ahead of."""
    for __ in range(CONFLICT_TRIES):
        try:
            return change()
        except KubeError as error:
            if error.status != 409:
                raise
    return change()
