apiVersion: v1
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBSjCB8aADAgECAhRqjVzqfN4emoJBN0Gvngadh84tfDAKBggqhkjOPQQDAjAa
    MRgwFgYDVQQDDA9FeGFtcGxlIFJvb3QgQ0EwIBcNMjQwMTAxMDAwMDAwWhgPMjA5
    OTAxMDEwMDAwMDBaMBoxGDAWBgNVBAMMD0V4YW1wbGUgUm9vdCBDQTBZMBMGByqG
    SM49AgEGCCqGSM49AwEHA0IABN+uDm5NqctPUh/UX8eflntr/GuYtZ2mxrZpOVpc
    Wt5nQb2gkTJcQwSaZ+toWUOTc7dEogo9PE75qjz/EpT8R8ejEzARMA8GA1UdEwEB
    /wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIhAI33IbJxJiEvlqwPsKGEpeggl7oV
    Ktevb61HxwXorqEyAiBqXGI69LvKDiqV36Hn7ecCa8AoRziYZQMTMNfpiGTdhQ==
    -----END CERTIFICATE-----
kind: ConfigMap
metadata:
  creationTimestamp: null
  name: root-ca
  namespace: kube-system
