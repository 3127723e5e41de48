{{- /*
The operator needs the device id in the PCI label. The vendor's own NFD gives it for every chip, which a rule stands in
for here; the vendor's rule for somebody else's NFD leaves out d803.
*/}}
{{- if or .Values.nfd.enabled .Values.nfd.nodefeaturerules }}
{{- $devices := list "d100" "d500" "d801" "d802" }}
{{- if .Values.nfd.enabled }}
{{- $devices = append $devices "d803" }}
{{- end }}
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: npu-operator
spec:
  rules:
    {{- range $devices }}
    - name: ascend-{{ . }}
      labels:
        feature.node.kubernetes.io/pci-1200_19e5_{{ . }}.present: "true"
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["19e5"]}
            device: {op: In, value: [{{ quote . }}]}
    {{- end }}
{{- end }}
