"""A Kubernetes client that reads from watched caches and writes only differences, so that idling is free."""

import json
import logging
import threading
import time

import requests
from kubernetes import client, config

from .kinds import CUSTOM, KINDS, crd_name
from .objects import annotations_of, labels_of, name_of, namespace_of, status_of

log = logging.getLogger(__name__)


def _key(obj):
    return namespace_of(obj), name_of(obj)


def _revision(obj):
    """Changes when somebody edits or recreates the object, and not with its status."""
    metadata = obj["metadata"]
    return metadata["uid"], metadata.get("generation", metadata["resourceVersion"])


def _only_changes(current, wanted):
    return {key: value for key, value in (wanted or {}).items() if current.get(key) != value}


class Api:
    def __init__(self, kubeconfig):
        settings = client.Configuration()
        config.load_kube_config(kubeconfig, client_configuration=settings)
        self._server = settings.host
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify = settings.ssl_ca_cert
        self._session.cert = settings.cert_file and (settings.cert_file, settings.key_file)
        self._session.headers.update({auth["key"]: auth["value"] for auth in settings.auth_settings().values()})
        self._caches = {}
        self._applied = {}
        self._lock = threading.Lock()
        self.changed = threading.Event()

    def serves(self, kind):
        if kind not in CUSTOM:
            return True
        conditions = status_of(self.get("CustomResourceDefinition", crd_name(kind)) or {}).get("conditions") or []
        return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)

    def list(self, kind, namespace=None):
        cache = self._cache(kind)
        with self._lock:
            return [obj for key, obj in sorted(cache.items()) if namespace in (None, key[0])]

    def get(self, kind, name, namespace=None):
        return self._cache(kind).get((namespace, name))

    def log(self, pod):
        return self._request("GET", self._url_of(pod) + "/log", params={"tailLines": 1}).text

    def apply(self, obj):
        """Server-side apply, skipped when neither obj nor the live object changed since the last one."""
        identity = (obj["kind"], *_key(obj))
        live = self.get(obj["kind"], name_of(obj), namespace_of(obj))
        if live and self._applied.get(identity) == (obj, _revision(live)):
            return live
        live = self._patch(obj, obj, "apply-patch+yaml", params={"fieldManager": "controller", "force": "true"})
        self._applied[identity] = (obj, _revision(live))
        return live

    def install(self, definitions):
        """Apply CRDs and wait until they are served."""
        for definition in definitions:
            self.apply(definition)
        deadline = time.monotonic() + 30
        while missing := [each for each in definitions if not self.serves(each["spec"]["names"]["kind"])]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{name_of(missing[0])} is not established")
            time.sleep(0.05)

    def edit(self, obj, operations):
        return self._patch(obj, operations, "json-patch+json")

    def set_status(self, obj, status):
        if status_of(obj) != status:
            self._patch(obj, [{"op": "add", "path": "/status", "value": status}], "json-patch+json", "/status")

    def set_metadata(self, obj, labels=None, annotations=None):
        """Set labels and annotations; None removes one."""
        changes = {
            "labels": _only_changes(labels_of(obj), labels),
            "annotations": _only_changes(annotations_of(obj), annotations),
        }
        if any(changes.values()):
            self._patch(obj, {"metadata": changes}, "merge-patch+json")

    def bind(self, pod, node):
        binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": node}}
        self._request("POST", f"{self._url_of(pod)}/binding", json=binding)

    def delete(self, obj):
        self._request("DELETE", self._url_of(obj), json={"propagationPolicy": "Background"})
        with self._lock:
            self._caches.get(obj["kind"], {}).pop(_key(obj), None)

    def _url(self, kind, namespace=None):
        about = KINDS[kind]
        root = "api" if about.api_version == "v1" else "apis"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{self._server}/{root}/{about.api_version}{scope}/{about.plural}"

    def _url_of(self, obj):
        return f"{self._url(obj['kind'], namespace_of(obj))}/{name_of(obj)}"

    def _request(self, method, url, timeout=20, **options):
        response = self._session.request(method, url, timeout=timeout, **options)
        if not response.ok:
            raise requests.HTTPError(f"{method} {url}: {response.text}", response=response)
        return response

    def _patch(self, obj, body, patch_type, subresource="", **options):
        headers = {"Content-Type": f"application/{patch_type}"}
        url = self._url_of(obj) + subresource
        live = self._request("PATCH", url, data=json.dumps(body), headers=headers, **options).json()
        self._store(self._cache(obj["kind"]), live)
        return live

    def _store(self, cache, obj):
        # A watch can lag behind the answers to our own writes.
        with self._lock:
            known = cache.get(_key(obj))
            if not known or int(known["metadata"]["resourceVersion"]) < int(obj["metadata"]["resourceVersion"]):
                cache[_key(obj)] = obj

    def _cache(self, kind):
        if not self.serves(kind):
            return {}
        cache = self._caches.get(kind)
        if cache is None:
            listing = self._request("GET", self._url(kind)).json()
            # Items of built-in lists come without their type.
            type_fields = {"apiVersion": KINDS[kind].api_version, "kind": kind}
            cache = self._caches[kind] = {_key(item): item | type_fields for item in listing["items"]}
            since = listing["metadata"]["resourceVersion"]
            threading.Thread(target=self._watch, args=(kind, cache, since), daemon=True).start()
        return cache

    def _watch(self, kind, cache, since):
        """Follow a kind until the stream ends. The next read then lists it again."""
        try:
            query = {"watch": "true", "resourceVersion": since}
            stream = self._request("GET", self._url(kind), timeout=(20, None), params=query, stream=True)
            for event in map(json.loads, stream.iter_lines(chunk_size=None)):
                if event["type"] == "ERROR":
                    break
                if event["type"] == "DELETED":
                    self._forget(cache, event["object"])
                else:
                    self._store(cache, event["object"])
                self.changed.set()
        except requests.RequestException as error:
            log.warning("watch of %s: %s", kind, error)
        finally:
            del self._caches[kind]

    def _forget(self, cache, obj):
        with self._lock:
            known = cache.get(_key(obj))
            if known and known["metadata"]["uid"] == obj["metadata"]["uid"]:
                del cache[_key(obj)]
