name: node-name.service
enabled: true
contents: |
  [Service]
  Type=oneshot
  ExecStart=/usr/bin/hostnamectl status
