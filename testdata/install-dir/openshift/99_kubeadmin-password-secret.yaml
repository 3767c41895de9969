apiVersion: v1
data:
  kubeadmin: Q0FOQVJZLCBub3QgYSBoYXNo
kind: Secret
metadata:
  creationTimestamp: null
  name: kubeadmin
  namespace: kube-system
