{{ if isOpenShiftManagedDefaultLB . -}}
mode: 0644
path: /etc/addresses
contents:
  inline: |
    {{- range onPremPlatformAPIServerInternalIPs . }}
    {{ . }} api.{{ $.DNS.Spec.BaseDomain }}
    {{- end }}
{{ end -}}
