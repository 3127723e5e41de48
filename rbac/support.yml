---
apiVersion: v1
kind: List
items:
  # The components' logs, for support bundles.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: npuops-support}
    rules:
      - apiGroups: [""]
        resources: [pods/log]
        verbs: [get]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: npuops-support}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: npuops-support}
    subjects:
      - {kind: ServiceAccount, name: report, namespace: npuops}
