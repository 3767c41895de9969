name: network.service
enabled: {{ if eq .NetworkType "OVNKubernetes" }}true{{ else }}false{{ end }}
contents: |
  [Service]
  ExecStart=/usr/bin/podman run {{ .Images.infraImageKey }} {{ urlHost .Infra.Status.APIServerInternalURL }}
