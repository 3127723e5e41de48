{{- $values := index .Values "ascend-device-plugin" }}
{{- if $values.enabled }}
{{- if and $values.volcanoType (not (kindIs "bool" $values.volcanoType)) }}
{{- fail "volcanoType is not a boolean" }}
{{- end }}

{{- $args := "device-plugin" }}
{{- $hostPaths := dict "/var/lib/kubelet/device-plugins" "" "/usr/local/Ascend/driver" "" }}
{{- if $values.volcanoType }}
{{- $args = "device-plugin -volcanoType=true -presetVirtualDevice=true" }}
{{- $_ := set $hostPaths "/etc/vnpu.cfg" "File" }}
{{- end }}

{{- $tolerations := list
  (dict "key" "CriticalAddonsOnly" "operator" "Exists")
  (dict "key" "device-plugin" "value" "v2" "effect" "NoSchedule") }}
{{- range list "Ascend910" "Ascend310" "Ascend310P" "npu" }}
{{- $tolerations = append $tolerations (dict "key" (print "huawei.com/" .) "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}

{{- include "workload" (dict "values" $values
  "kind" "DaemonSet" "namespace" "kube-system" "name" "ascend-device-plugin-daemonset"
  "labels" (dict "name" "ascend-device-plugin-ds") "account" "ascend-device-plugin-sa" "logs" "devicePlugin"
  "args" (list $args) "hostPaths" $hostPaths
  "pod" (dict "hostPID" true "priorityClassName" "system-node-critical" "tolerations" $tolerations)
  "script" "exec nsenter -t 1 -m -- /usr/libexec/lab/python3 -u /opt/lab/cluster/pods/device_plugin.py \"$0\" 3>/dev/termination-log") }}
{{- end }}
