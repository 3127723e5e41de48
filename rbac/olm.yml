---
apiVersion: v1
kind: List
items:
  # The delivery olm.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: npuops-olm}
    rules:
      - apiGroups: [""]
        resources: [namespaces]
        verbs: [create]
      - apiGroups: [operators.coreos.com]
        resources: [subscriptions, operatorgroups]
        verbs: [get, create, patch, delete]
      - apiGroups: [operators.coreos.com]
        resources: [installplans]
        verbs: [get, patch]
      - apiGroups: [operators.coreos.com]
        resources: [clusterserviceversions]
        verbs: [get, delete]
      - apiGroups: [npu.openfuyao.com]
        resources: [npuclusterpolicies]
        verbs: [get, create, patch, delete]
      - apiGroups: [npu-operator.alauda.io]
        resources: [npuoperatorctls]
        verbs: [get, create, patch, delete]
      - apiGroups: [app.alauda.io]
        resources: [imagewhitelists]
        verbs: [get, create, patch, delete]
      - apiGroups: [cluster.alauda.io]
        resources: [moduleinfoes]
        verbs: [get, create, patch, delete]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: npuops-olm}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: npuops-olm}
    subjects:
      - {kind: ServiceAccount, name: site, namespace: npuops}
      - {kind: ServiceAccount, name: upgrade, namespace: npuops}
      - {kind: ServiceAccount, name: uninstall, namespace: npuops}
