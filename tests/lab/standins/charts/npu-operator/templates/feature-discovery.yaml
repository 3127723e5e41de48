{{- /* The pod only sleeps: the lab's cluster stand-in writes the labels while this DaemonSet exists. */}}
{{- $values := index .Values "npu-feature-discovery" }}
{{- if $values.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-feature-discovery
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels:
      app: npu-feature-discovery
  template:
    metadata:
      labels:
        app: npu-feature-discovery
    spec:
      terminationGracePeriodSeconds: 1
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
        - name: npu-feature-discovery
          image: {{ $values.images.core.repository }}:{{ $values.images.core.tag }}
          imagePullPolicy: {{ $values.images.core.pullPolicy }}
          command: [/bin/sh, -c, exec sleep 2147483647]
{{- end }}
