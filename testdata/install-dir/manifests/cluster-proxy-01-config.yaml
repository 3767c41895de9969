apiVersion: config.openshift.io/v1
kind: Proxy
metadata:
  creationTimestamp: null
  name: cluster
spec:
  httpProxy: http://proxy.example.com:3128
  noProxy: .example.com
  trustedCA:
    name: user-ca-bundle
status:
  httpProxy: http://proxy.example.com:3128
  noProxy: .cluster.local,.example.com,.svc,10.1.0.0/16,10.128.0.0/14,127.0.0.1,172.30.0.0/16,api-int.lab.example.com,localhost
