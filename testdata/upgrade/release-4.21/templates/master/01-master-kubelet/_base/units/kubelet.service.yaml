name: kubelet.service
enabled: true
contents: |
  [Service]
  ExecStartPre=/usr/bin/mkdir -p /etc/kubelet.d
  ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf
  Restart=always
