---
apiVersion: v1
kind: List
items:
  # Helm, and Cambricon's plugin. They create roles, so this is as strong as cluster-admin.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: npuops-charts}
    rules:
      - apiGroups: [""]
        resources: [namespaces, secrets, configmaps, serviceaccounts, services]
        verbs: [get, list, watch, create, update, patch, delete]
      # For a dry run of the vendors' pods, and to pull an image with their login.
      - apiGroups: [""]
        resources: [pods]
        verbs: [get, create]
      - apiGroups: [""]
        resources: [events]
        verbs: [list]
      - apiGroups: [apps]
        resources: [daemonsets, deployments]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [batch]
        resources: [jobs]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [apiextensions.k8s.io]
        resources: [customresourcedefinitions]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [clusterroles, clusterrolebindings, roles, rolebindings]
        verbs: [get, list, watch, create, update, patch, delete, bind, escalate]
      - apiGroups: [networking.k8s.io]
        resources: [networkpolicies]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [npu.openfuyao.com]
        resources: [npuclusterpolicies]
        verbs: [get, list, watch, create, update, patch, delete]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: npuops-charts}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: npuops-charts}
    subjects:
      - {kind: ServiceAccount, name: site, namespace: npuops}
      - {kind: ServiceAccount, name: upgrade, namespace: npuops}
      - {kind: ServiceAccount, name: uninstall, namespace: npuops}
