mode: 0600
path: /var/lib/kubelet/config.json
contents:
  inline: |
    {{ .PullSecret }}
