"""The API server. tests/contract holds it to the behaviour of the real one.

Answers share their parts with the store: never change them. In return, an unchanged object keeps its identity.
"""

import bisect
import itertools
from operator import itemgetter

from .admission import WrongType, admit, record_cordon_manager
from .errors import ApiError, conflict, invalid, not_found
from .eviction import charged_budget
from .objects import EMPTY, changed, is_finished, is_terminating, key_of, merged, with_condition
from .routes import FIXED_ANSWERS, RESOURCES, route_of
from .selectors import Selection
from .store import Store

SUCCESS = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}
SERVER_FIELDS = ("uid", "creationTimestamp", "generation", "deletionTimestamp", "deletionGracePeriodSeconds")
WATCH_SECONDS = 1800


class ApiServer:
    def __init__(self, clock, cluster_number=0, serves_watches=True):
        """Clusters with different numbers share no uid."""
        self.clock = clock
        self.store = Store(clock, keeps_history=serves_watches)
        self.listen = self.store.listen
        # `allows(who, resource_attributes)` answers access reviews. It does not stop requests.
        self.allows = lambda who, attributes: True
        # By Node name. A kubelet adds itself, to serve its pods' logs.
        self.kubelets = {}
        self._uid_prefix = f"{cluster_number:08x}-0000-4000-8000-"
        self._numbers = itertools.count(1)
        self._pages = {}
        self._oldest_version = 0
        self._watchers = {}
        if serves_watches:
            self.listen(self._wake_watchers)
        for name in ("default", "kube-system"):
            self.create("kube-apiserver", "Namespace", {"metadata": {"name": name}})

    def request(self, method, path, query=None, body=None, who="client"):
        """Return (status, answer). No time passes. PATCH is a JSON merge patch; for a watch, call `watch`."""
        self.clock.require_open()
        if method == "GET" and path in FIXED_ANSWERS:
            return 200, FIXED_ANSWERS[path]
        try:
            return self._dispatch(method, route_of(path), query or EMPTY, body, who)
        except ApiError as error:
            return error.code, error.status

    def _dispatch(self, method, route, query, body, who):
        match method, bool(route.name), route.subresource:
            case "GET", True, None:
                return 200, self._get(route)
            case "PATCH", True, None:
                return 200, self._patch(who, route, query, body)
            case "GET", False, None:
                return 200, self._list(route, query)
            case "POST", False, None if route.resource.kind == "SelfSubjectAccessReview":
                allowed = self.allows(who, body["spec"].get("resourceAttributes", EMPTY))
                return 201, merged(body, {"status": {"allowed": allowed}})
            case "POST", False, None if route.namespace or not route.resource.namespaced:
                return 201, self.create(who, route.resource.kind, _decode(route, body), query)
            case "PUT", True, None:
                return self._replace(who, route, query, _decode(route, body))
            case "DELETE", True, None:
                return 200, self._delete(who, route, {**query, **(body or EMPTY)})
            case "POST", True, "eviction" if route.resource.kind == "Pod":
                return 201, self._evict(who, route, query, body)
            case "GET", True, "log" if route.resource.kind == "Pod":
                return self._log(self._get(route), query)
            case _, _, None:
                raise ApiError(405, "the server does not allow this method on the requested resource")
        raise ApiError(404, "the server could not find the requested resource")

    def _get(self, route):
        item = self.store.tables[route.resource.kind].get(route.key)
        if item is None:
            raise not_found(route.resource.plural, route.name)
        return item

    def _log(self, pod, query):
        if "nodeName" not in pod["spec"]:
            return 204, ""
        log = self.kubelets[pod["spec"]["nodeName"]].log(pod)
        if "tailLines" in query:
            lines = log.splitlines(keepends=True)
            log = "".join(lines[max(len(lines) - int(query["tailLines"]), 0) :])
        return 200, log

    def _list(self, route, query):
        if "watch" in query:
            raise ValueError("A watch is a stream: call ApiServer.watch.")
        kind = route.resource.kind
        if token := query.get("continue"):
            if token not in self._pages:
                raise ApiError(400, "continue key is not valid")
            version, items, start = self._pages[token]
            if version < self._oldest_version:
                raise ApiError(410, "The provided continue parameter is too old to display a consistent list result.")
        else:
            keys = Selection.of_request(route, query).keys(self.store)
            version, items, start = self.store.version, self.store.list_items(kind, keys), 0
        metadata = {"resourceVersion": str(version)}
        end = start + (int(query.get("limit", 0)) or len(items))
        if end < len(items):
            metadata["continue"] = f"page-{len(self._pages)}"
            self._pages[metadata["continue"]] = (version, items, end)
        page = items[start:end]
        return {"kind": f"{kind}List", "apiVersion": route.resource.api_version, "metadata": metadata, "items": page}

    def compact(self):
        """Forget the past, as etcd does: older watches and continue tokens get 410."""
        self._oldest_version = self.store.version

    def watch(self, path, query):
        """Yield events. In a task it waits for more until `timeoutSeconds`; outside, it ends with the present."""
        self.clock.require_open()
        route = route_of(path)
        selection = Selection.of_request(route, query)
        version = int(query.get("resourceVersion") or 0)
        if not version:
            version, table = self.store.version, self.store.tables[selection.kind]
            yield from [{"type": "ADDED", "object": table[key]} for key in selection.keys(self.store)]
        elif version < self._oldest_version:
            yield {"type": "ERROR", "object": ApiError(410, f"too old resource version: {version}").status}
            return
        history = self.store.history[selection.kind]
        position = bisect.bisect_right(history, version, key=itemgetter(0))
        deadline = self.clock.now() + int(query.get("timeoutSeconds", WATCH_SECONDS))
        while True:
            while position < len(history):
                if event := _watch_event(selection, *history[position]):
                    yield event
                position += 1
            task = self.clock.current_task
            if task is None or self.clock.now() >= deadline:
                return
            self._watchers[task] = selection
            task.suspend(deadline - self.clock.now())
            self._watchers.pop(task, None)

    def _wake_watchers(self, who, verb, old, new):
        if not self._watchers:
            return
        for task, selection in list(self._watchers.items()):
            if selection.kind == (new or old)["kind"] and _watch_event(selection, 0, old, new):
                del self._watchers[task]
                task.wake()

    def create(self, who, kind, body, query=EMPTY):
        """Like POST, but it raises ApiError, and the caller must not change `body` afterwards."""
        resource = RESOURCES[kind]
        metadata = dict(body.get("metadata", EMPTY))
        new = {**body, "kind": kind, "apiVersion": resource.api_version, "metadata": metadata}
        number = next(self._numbers)
        if "name" not in metadata and "generateName" in metadata:
            metadata["name"] = f"{metadata['generateName'][:58]}{number:05x}"
        if resource.namespaced:
            self._require_active_namespace(metadata["namespace"])
        if kind not in ("Event", "ConfigMap"):
            new["spec"] = dict(body.get("spec", EMPTY))
        # Only a Node may bring its own status.
        if resource.status is not None and not (kind == "Node" and "status" in body):
            new["status"] = resource.status
        if resource.has_generation:
            metadata["generation"] = 1
        admit(None, new)
        if metadata.get("resourceVersion"):
            raise ApiError(500, "resourceVersion should not be set on objects to be created")
        if key_of(new) in self.store.tables[kind]:
            raise ApiError(409, f'{resource.plural} "{metadata["name"]}" already exists', reason="AlreadyExists")
        metadata["uid"] = f"{self._uid_prefix}{number:012x}"
        metadata["creationTimestamp"] = self.clock.timestamp()
        if kind == "Node":
            record_cordon_manager(None, new, query.get("fieldManager", who), self.clock.timestamp())
        return new if query.get("dryRun") else self.store.put(who, "create", new)

    def _require_active_namespace(self, name):
        namespace = self.store.tables["Namespace"].get(name)
        if namespace is None:
            raise not_found("namespaces", name)
        if is_terminating(namespace):
            raise ApiError(403, f"unable to create new content in namespace {name} because it is being terminated")

    def _patch(self, who, route, query, body):
        old = self._get(route)
        new = merged(old, body)
        if new["metadata"].get("name") != route.name:
            raise ApiError(400, "the name of the object does not match the name on the URL")
        try:
            return self._update(who, "patch", old, new, query)
        except WrongType as error:
            raise invalid(old, f"patch: {error}") from None

    def _replace(self, who, route, query, new):
        kind, metadata = route.resource.kind, new["metadata"]
        if metadata.get("name") != route.name:
            raise ApiError(400, "the name of the object does not match the name on the URL")
        if kind in ("Lease", "Event") and route.key not in self.store.tables[kind]:
            if metadata.get("uid"):
                raise conflict(new, f"Precondition failed: UID in precondition: {metadata['uid']}")
            metadata.pop("resourceVersion", None)
            return 201, self.create(who, kind, new, query)
        old = self._get(route)
        _check_preconditions(old, {"uid": metadata.get("uid")})
        if kind in ("Lease", "PodDisruptionBudget") and not metadata.get("resourceVersion"):
            raise invalid(old, "metadata.resourceVersion: must be specified for an update")
        return 200, self._update(who, "update", old, new, query)

    def _update(self, who, verb, old, new, query):
        before = old["metadata"]
        metadata = new["metadata"] = dict(new["metadata"])
        if (metadata.get("resourceVersion") or before["resourceVersion"]) != before["resourceVersion"]:
            cause = "the object has been modified; please apply your changes to the latest version and try again"
            raise conflict(old, cause)
        if (metadata.get("uid") or before["uid"]) != before["uid"]:
            raise invalid(old, f'metadata.uid: Invalid value: "{metadata["uid"]}": field is immutable')
        for field in ("resourceVersion", "managedFields", *SERVER_FIELDS):
            if field in before:
                metadata[field] = before[field]
            elif field in metadata:
                del metadata[field]
        if "status" in old:
            new["status"] = old["status"]
        if "spec" in old:
            new.setdefault("spec", {})
        admit(old, new)
        if new == old:
            return old
        if "generation" in before and new["spec"] != old["spec"]:
            metadata["generation"] += 1
        if new["kind"] == "Node":
            record_cordon_manager(old, new, query.get("fieldManager", who), self.clock.timestamp())
        if query.get("dryRun"):
            return new
        if metadata.get("deletionGracePeriodSeconds") == 0 and "finalizers" not in metadata:
            self.store.remove(who, verb, old)
            return new
        return self.store.put(who, verb, new)

    def _delete(self, who, route, options):
        item = self._get(route)
        _check_preconditions(item, options.get("preconditions", EMPTY))
        if not options.get("dryRun"):
            item = self.delete(who, item, options.get("gracePeriodSeconds"))
        if item["kind"] == "Pod" or is_terminating(item):
            return item
        return SUCCESS | {
            "details": {"name": route.name, "kind": route.resource.plural, "uid": item["metadata"]["uid"]}
        }

    def delete(self, who, item, grace_seconds=None, verb="delete"):
        """Delete the stored object `item`. A pod on a node only begins to terminate, and its kubelet ends it."""
        metadata = item["metadata"]
        grace = _grace_period(item, grace_seconds)
        if item["kind"] == "Namespace":
            terminating = changed(item, "metadata", deletionTimestamp=self.clock.timestamp())
            return self.store.put(who, verb, changed(terminating, "status", phase="Terminating"))
        if grace == 0 and "finalizers" not in metadata:
            self.store.remove(who, verb, item)
            return item
        if is_terminating(item) and grace >= metadata["deletionGracePeriodSeconds"]:
            return item
        marks = {"deletionTimestamp": self.clock.timestamp(grace), "deletionGracePeriodSeconds": grace}
        return self.store.put(who, verb, changed(item, "metadata", **marks))

    def _evict(self, who, route, query, body):
        if body.get("metadata", EMPTY).get("name") != route.name:
            raise ApiError(400, "name in URL does not match name in Eviction object")
        pod, options = self._get(route), body.get("deleteOptions", EMPTY)
        dry_run = query.get("dryRun") or options.get("dryRun")
        budget = charged_budget(self.store, pod, self.clock.timestamp())
        if budget and not dry_run:
            self.store.put(who, "evict", budget)
        # As on the real server, the budget is charged even if a precondition then fails.
        _check_preconditions(pod, options.get("preconditions", EMPTY))
        if not dry_run:
            pod = with_condition(pod, {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"})
            self.delete(who, pod, options.get("gracePeriodSeconds"), "evict")
        return SUCCESS | {"code": 201}


def _decode(route, body):
    resource = route.resource
    item = merged({"kind": resource.kind, "apiVersion": resource.api_version, "metadata": {}}, body)
    item["metadata"] = metadata = dict(item["metadata"])
    if (item["kind"], item["apiVersion"]) != (resource.kind, resource.api_version):
        raise ApiError(400, f"{item['kind']} in version {item['apiVersion']} cannot be handled as a {resource.kind}")
    if not resource.namespaced:
        metadata.pop("namespace", None)
    elif metadata.setdefault("namespace", route.namespace) != route.namespace:
        raise ApiError(400, "the namespace of the provided object does not match the namespace sent on the request")
    return item


def _check_preconditions(item, preconditions):
    for field in ("uid", "resourceVersion"):
        wanted, found = preconditions.get(field), item["metadata"][field]
        if wanted and wanted != found:
            raise conflict(item, f"the {field} in the precondition ({wanted}) does not match the record ({found})")


def _grace_period(item, asked):
    if item["kind"] != "Pod" or "nodeName" not in item["spec"] or is_finished(item):
        return 0
    if asked is not None:
        return int(asked)
    return item["metadata"].get("deletionGracePeriodSeconds", item["spec"]["terminationGracePeriodSeconds"])


def _watch_event(selection, version, old, new):
    matched = old is not None and selection.matches(old)
    if new is not None and selection.matches(new):
        return {"type": "MODIFIED" if matched else "ADDED", "object": new}
    if matched:
        return {"type": "DELETED", "object": changed(old, "metadata", resourceVersion=str(version))}
    return None
