{{- /* Templates and not crds/, like the vendor's: Helm deletes them with the release and refuses another owner's. */}}
{{- define "crd" }}
{{- $name := splitn "." 2 .name }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ .name }}
spec:
  group: {{ $name._1 }}
  names: {kind: {{ .kind }}, plural: {{ $name._0 }}}
  scope: {{ .scope | default "Namespaced" }}
  versions:
    - name: {{ .version }}
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}

{{- if index .Values "ascend-operator-crds" "enabled" }}
{{- include "crd" (dict "name" "ascendjobs.mindxdl.gitee.com" "kind" "AscendJob" "version" "v1") }}
{{- end }}

{{- $volcano := index .Values "ascend-for-volcano-crds" }}
{{- if $volcano.enabled }}
{{- if not (has $volcano.volcanoVersion (list "v1.7.0" "v1.9.0" "v1.12.0")) }}
{{- fail (printf "there is no Volcano %v in this release" $volcano.volcanoVersion) }}
{{- end }}
{{- include "crd" (dict "name" "jobs.batch.volcano.sh" "kind" "Job" "version" "v1alpha1") }}
{{- include "crd" (dict "name" "podgroups.scheduling.volcano.sh" "kind" "PodGroup" "version" "v1beta1") }}
{{- include "crd" (dict "name" "queues.scheduling.volcano.sh" "kind" "Queue" "version" "v1beta1" "scope" "Cluster") }}
{{- end }}

{{- if index .Values "infer-operator-crds" "enabled" }}
{{- include "crd" (dict "name" "inferservices.mindcluster.huawei.com" "kind" "InferService" "version" "v1") }}
{{- end }}
