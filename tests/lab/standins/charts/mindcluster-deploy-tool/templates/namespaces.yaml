{{- range list "mindx-dl" "cluster-system" }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ . }}
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
{{- range $component, $namespace := dict "npu-exporter" "npu-exporter" "ascend-for-volcano" "volcano-system" }}
{{- if index $.Values $component "enabled" }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
{{- end }}
{{- end }}
