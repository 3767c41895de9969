apiVersion: v1
data:
  install-config: |
    apiVersion: v1
    baseDomain: example.com
    compute:
    - name: worker
      replicas: 2
    controlPlane:
      name: master
      replicas: 3
    metadata:
      name: lab
    networking:
      clusterNetwork:
      - cidr: 10.128.0.0/14
        hostPrefix: 23
      machineNetwork:
      - cidr: 10.1.0.0/16
      networkType: OVNKubernetes
      serviceNetwork:
      - 172.30.0.0/16
    platform:
      none: {}
    proxy:
      httpProxy: http://proxy.example.com:3128
      noProxy: .example.com
    publish: External
    pullSecret: ''
    sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGFuIGV4YW1wbGUgYW5kIG5vdCBhIHJlYWwga2V5Li4u admin@example.com
kind: ConfigMap
metadata:
  creationTimestamp: null
  name: cluster-config-v1
  namespace: kube-system
