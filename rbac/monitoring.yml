---
apiVersion: v1
kind: List
items:
  # Scraping, alerts and dashboards, where there is a Prometheus operator.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: npuops-monitoring}
    rules:
      - apiGroups: [""]
        resources: [services, configmaps]
        verbs: [get, create, patch, delete]
      - apiGroups: [networking.k8s.io]
        resources: [networkpolicies]
        verbs: [get, create, patch, delete]
      - apiGroups: [monitoring.coreos.com]
        resources: [servicemonitors, prometheusrules]
        verbs: [get, create, patch, delete]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: npuops-monitoring}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: npuops-monitoring}
    subjects:
      - {kind: ServiceAccount, name: site, namespace: npuops}
      - {kind: ServiceAccount, name: upgrade, namespace: npuops}
      - {kind: ServiceAccount, name: uninstall, namespace: npuops}
