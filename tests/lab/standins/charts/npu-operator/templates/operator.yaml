{{- /* The pod only sleeps: the lab's cluster stand-in reconciles the policy. */}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: npu-operator
  namespace: {{ .Release.Namespace }}
  labels:
    app: npu-operator
spec:
  selector:
    matchLabels:
      app: npu-operator
  template:
    metadata:
      labels:
        app: npu-operator
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector:
        masterselector: dls-master-node
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
        - name: npu-operator
          image: {{ .Values.images.operator.repository }}:{{ .Values.images.operator.tag }}
          imagePullPolicy: {{ .Values.images.operator.pullPolicy }}
          command: [/bin/sh, -c, exec sleep 2147483647]
