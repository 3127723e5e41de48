"""Sends one request to the API server, authenticated exactly as kubernetes.core's modules are."""

# Both are slow to load, and a fleet without Kubernetes need not have them.
import json
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any
from urllib.parse import urlencode

lazy import urllib3
lazy from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client

from ..core.names import Json
from ..kube.client import NOT_SENT, KubeError

SECONDS = 30


class ApiServer:
    def __init__(self, kubeconfig: str, context: str) -> None:
        self._kubeconfig, self._context = kubeconfig, context
        self._client: Any = None

    def send(self, method: str, path: str, query: Mapping[str, str | int], body: Json | None) -> tuple[int, Json | str]:
        try:
            self._client = self._client or self._connect()
            configuration = self._client.configuration
            headers = {
                **self._client.default_headers,
                **{item["key"]: item["value"] for item in configuration.auth_settings().values() if item["value"]},
                "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
            }
            url, data = f"{configuration.host}{path}?{urlencode(query)}", json.dumps(body) if body else None
            response = self._client.rest_client.pool_manager.request(
                method, url, body=data, headers=headers, timeout=SECONDS, retries=False
            )
        except KubeError as error:
            return error.status, str(error)
        except urllib3.exceptions.HTTPError as error:
            return 0, f"no answer from the API server: {getattr(error, 'reason', None) or error}"
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        return response.status, json.loads(response.data) if is_json else response.data.decode(errors="replace")

    def _connect(self) -> Any:
        try:
            return get_api_client(kubeconfig=self._kubeconfig or None, context=self._context or None).client.client
        except urllib3.exceptions.HTTPError:
            raise
        except Exception as error:  # The client raises whatever its YAML, TLS and HTTP libraries raise.
            reason = str(error).strip().splitlines() or [type(error).__name__]
            raise KubeError(getattr(error, "status", 0) or NOT_SENT, reason[0]) from error


def preload() -> None:
    """Ansible imports an action before it forks, so each task that is forked after this saves half a second."""
    with suppress(ImportError):
        import_module("ansible_collections.kubernetes.core.plugins.module_utils.k8s.client")
