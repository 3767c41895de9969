mode: 0644
path: /etc/mco/proxy.env
contents:
  inline: |
    # Invented for tests.
    {{- if .Proxy }}
    HTTP_PROXY={{ .Proxy.HTTPProxy }}
    NO_PROXY={{ .Proxy.NoProxy }}
    {{- end }}
