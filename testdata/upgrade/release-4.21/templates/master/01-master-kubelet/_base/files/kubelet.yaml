mode: 0644
path: /etc/kubernetes/kubelet.conf
contents:
  inline: |
    clusterDNS: [{{ .ClusterDNSIP }}]
    maxPods: 250
    tlsMinVersion: {{ .TLSMinVersion }}
    tlsCipherSuites: [{{ join .TLSCipherSuites ", " }}]
