apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
  labels:
    app.kubernetes.io/name: npu-operator
spec:
  operator:
    runtimeClass: ascend
  daemonsets:
    labels: {{ toJson .Values.daemonSets.labels }}
    tolerations: {{ toJson .Values.daemonSets.tolerations }}
  {{- range $name, $image := omit .Values.images "operator" }}
  {{- $component := index $.Values $name }}
  {{- $reference := splitn "/" 2 $image.repository }}
  {{ $name }}:
    managed: {{ toJson $component.enabled }}
    imageSpec:
      registry: {{ $reference._0 }}
      repository: {{ $reference._1 }}
      tag: {{ quote $image.tag }}
      imagePullPolicy: {{ $image.pullPolicy }}
      imagePullSecrets: []
    {{- with $component.env }}
    env: {{ toJson . }}
    {{- end }}
    {{- if eq $name "mindioacp" }}
    version: {{ quote $component.version }}
    {{- end }}
  {{- end }}
