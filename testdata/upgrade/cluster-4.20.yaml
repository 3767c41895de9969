apiVersion: v1
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: ControllerConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/release-image-version: 4.20.14
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: machine-config-controller
    resourceVersion: '1'
  spec:
    baseOSContainerImage: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
    baseOSExtensionsContainerImage: registry.example.com/ocp/release@sha256:579eb447a95813ba865bebb1a851fca96cd3f05c370b65544d0dd1f11b5ecaf1
    clusterDNSIP: 172.30.0.10
    images:
      infraImageKey: registry.example.com/ocp/release@sha256:951ab5110cb43b92725e6551f76039152d2152a74a382b6cb852ec0445c2a2e8
      machineConfigOperator: registry.example.com/ocp/release@sha256:8b87a411345ef874f5a7df8b866744a56afb71fe4a7991c6ab0763b50d8a3df7
    infra:
      apiVersion: config.openshift.io/v1
      kind: Infrastructure
      metadata:
        name: cluster
      spec: {}
      status:
        platformStatus:
          type: None
- apiVersion: config.openshift.io/v1
  kind: FeatureGate
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: cluster
    resourceVersion: '1'
  spec: {}
  status:
    featureGates:
    - enabled:
      - name: ExampleGate
      version: 4.20.14
- apiVersion: config.openshift.io/v1
  kind: APIServer
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: cluster
    resourceVersion: '1'
  spec: {}
- apiVersion: config.openshift.io/v1
  kind: Node
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: cluster
    resourceVersion: '1'
  spec: {}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      pools.operator.machineconfiguration.openshift.io/master: ''
    name: master
    resourceVersion: '1'
  spec:
    configuration:
      name: rendered-master-4a133138c0f4e1c35e0feb6784135b21
    machineConfigSelector:
      matchLabels:
        machineconfiguration.openshift.io/role: master
  status:
    configuration:
      name: rendered-master-4a133138c0f4e1c35e0feb6784135b21
    machineCount: 3
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      pools.operator.machineconfiguration.openshift.io/worker: ''
    name: worker
    resourceVersion: '1'
  spec:
    configuration:
      name: rendered-worker-f5f5b1b2176169ef27bb905865769d5a
    machineConfigSelector:
      matchLabels:
        machineconfiguration.openshift.io/role: worker
  status:
    configuration:
      name: rendered-worker-f5f5b1b2176169ef27bb905865769d5a
    machineCount: 5
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: swap
    resourceVersion: '1'
  spec:
    kubeletConfig:
      failSwapOn: false
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 99-worker-kubelet-unit
    resourceVersion: '1'
  spec:
    config:
      ignition:
        version: 3.2.0
      systemd:
        units:
        - contents: '[Service]

            ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf --v=4

            Restart=always

            '
          name: kubelet.service
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: master
    name: 00-master
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            source: data:,%23%20Invented%20for%20tests.%0A%5Bcrio.image%5D%0Apause_image%20%3D%20%22registry.example.com%2Focp%2Frelease%40sha256%3A951ab5110cb43b92725e6551f76039152d2152a74a382b6cb852ec0445c2a2e8%22%0A
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/00-default
        - contents:
            source: data:,master
          mode: 420
          overwrite: true
          path: /etc/role
      systemd:
        units:
        - contents: '[Service]

            Type=oneshot

            ExecStart=/usr/bin/hostnamectl status

            '
          enabled: true
          name: node-name.service
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: master
    name: 00-override-master-generated-crio-default-ulimits
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,W2NyaW9dCiAgW2NyaW8ucnVudGltZV0KICAgIGRlZmF1bHRfdWxpbWl0cyA9IFsibm9maWxlPTEwNDg1NzYiXQo=
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/01-ctrcfg-defaultUlimits
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 00-override-worker-generated-crio-default-ulimits
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,W2NyaW9dCiAgW2NyaW8ucnVudGltZV0KICAgIGRlZmF1bHRfdWxpbWl0cyA9IFsibm9maWxlPTEwNDg1NzYiXQo=
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/01-ctrcfg-defaultUlimits
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 00-worker
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            source: data:,%23%20Invented%20for%20tests.%0A%5Bcrio.image%5D%0Apause_image%20%3D%20%22registry.example.com%2Focp%2Frelease%40sha256%3A951ab5110cb43b92725e6551f76039152d2152a74a382b6cb852ec0445c2a2e8%22%0A
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/00-default
        - contents:
            source: data:,worker
          mode: 420
          overwrite: true
          path: /etc/role
      systemd:
        units:
        - contents: '[Service]

            Type=oneshot

            ExecStart=/usr/bin/hostnamectl status

            '
          enabled: true
          name: node-name.service
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: master
    name: 01-master-kubelet
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            source: data:,clusterDNS%3A%20%5B172.30.0.10%5D%0AmaxPods%3A%20250%0AtlsMinVersion%3A%20VersionTLS12%0AtlsCipherSuites%3A%20%5BTLS_AES_128_GCM_SHA256%2C%20TLS_AES_256_GCM_SHA384%2C%20TLS_CHACHA20_POLY1305_SHA256%2C%20TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256%2C%20TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256%2C%20TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384%2C%20TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384%2C%20TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256%2C%20TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256%5D%0A
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
      systemd:
        units:
        - contents: '[Service]

            ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf

            Restart=always

            '
          enabled: true
          name: kubelet.service
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 01-worker-kubelet
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            source: data:,clusterDNS%3A%20%5B172.30.0.10%5D%0AmaxPods%3A%20250%0AtlsMinVersion%3A%20VersionTLS12%0AtlsCipherSuites%3A%20%5BTLS_AES_128_GCM_SHA256%2C%20TLS_AES_256_GCM_SHA384%2C%20TLS_CHACHA20_POLY1305_SHA256%2C%20TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256%2C%20TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256%2C%20TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384%2C%20TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384%2C%20TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256%2C%20TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256%5D%0A
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
      systemd:
        units:
        - contents: '[Service]

            ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf

            Restart=always

            '
          enabled: true
          name: kubelet.service
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: master
    name: 50-master-auto-sizing-disabled
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,Tk9ERV9TSVpJTkdfRU5BQkxFRD1mYWxzZQpTWVNURU1fUkVTRVJWRURfTUVNT1JZPTFHaQpTWVNURU1fUkVTRVJWRURfQ1BVPTUwMG0KU1lTVEVNX1JFU0VSVkVEX0VTPTFHaQo=
          mode: 420
          path: /etc/node-sizing-enabled.env
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 50-worker-auto-sizing-disabled
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,Tk9ERV9TSVpJTkdfRU5BQkxFRD1mYWxzZQpTWVNURU1fUkVTRVJWRURfTUVNT1JZPTFHaQpTWVNURU1fUkVTRVJWRURfQ1BVPTUwMG0KU1lTVEVNX1JFU0VSVkVEX0VTPTFHaQo=
          mode: 420
          path: /etc/node-sizing-enabled.env
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: master
    name: 97-master-generated-kubelet
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
    extensions: null
    fips: false
    kernelArguments:
    - systemd.unified_cgroup_hierarchy=1
    - cgroup_no_v1="all"
    - psi=0
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 97-worker-generated-kubelet
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
    extensions: null
    fips: false
    kernelArguments:
    - systemd.unified_cgroup_hierarchy=1
    - cgroup_no_v1="all"
    - psi=0
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: master
    name: 98-master-generated-kubelet
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 98-worker-generated-kubelet
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
    creationTimestamp: '2026-03-02T09:00:00Z'
    labels:
      machineconfiguration.openshift.io/role: worker
    name: 99-worker-generated-kubelet
    ownerReferences:
    - apiVersion: machineconfiguration.openshift.io/v1
      kind: KubeletConfig
      name: swap
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: ''
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            compression: ''
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmYWlsU3dhcE9uOiBmYWxzZQpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
    extensions: null
    fips: false
    kernelArguments: null
    kernelType: ''
    osImageURL: ''
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
      machineconfiguration.openshift.io/release-image-version: 4.20.14
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: rendered-master-4a133138c0f4e1c35e0feb6784135b21
    ownerReferences:
    - apiVersion: machineconfiguration.openshift.io/v1
      blockOwnerDeletion: true
      controller: true
      kind: MachineConfigPool
      name: master
      uid: ''
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: registry.example.com/ocp/release@sha256:579eb447a95813ba865bebb1a851fca96cd3f05c370b65544d0dd1f11b5ecaf1
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            source: data:,%23%20Invented%20for%20tests.%0A%5Bcrio.image%5D%0Apause_image%20%3D%20%22registry.example.com%2Focp%2Frelease%40sha256%3A951ab5110cb43b92725e6551f76039152d2152a74a382b6cb852ec0445c2a2e8%22%0A
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/00-default
        - contents:
            source: data:,master
          mode: 420
          overwrite: true
          path: /etc/role
        - contents:
            source: data:text/plain;charset=utf-8;base64,W2NyaW9dCiAgW2NyaW8ucnVudGltZV0KICAgIGRlZmF1bHRfdWxpbWl0cyA9IFsibm9maWxlPTEwNDg1NzYiXQo=
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/01-ctrcfg-defaultUlimits
        - contents:
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
        - contents:
            source: data:text/plain;charset=utf-8;base64,Tk9ERV9TSVpJTkdfRU5BQkxFRD1mYWxzZQpTWVNURU1fUkVTRVJWRURfTUVNT1JZPTFHaQpTWVNURU1fUkVTRVJWRURfQ1BVPTUwMG0KU1lTVEVNX1JFU0VSVkVEX0VTPTFHaQo=
          mode: 420
          overwrite: true
          path: /etc/node-sizing-enabled.env
      systemd:
        units:
        - contents: '[Service]

            Type=oneshot

            ExecStart=/usr/bin/hostnamectl status

            '
          enabled: true
          name: node-name.service
        - contents: '[Service]

            ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf

            Restart=always

            '
          enabled: true
          name: kubelet.service
    extensions: []
    fips: false
    kernelArguments:
    - systemd.unified_cgroup_hierarchy=1
    - cgroup_no_v1="all"
    - psi=0
    kernelType: default
    osImageURL: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations:
      machineconfiguration.openshift.io/generated-by-controller-version: '4204204204204204204204204204204204204204'
      machineconfiguration.openshift.io/release-image-version: 4.20.14
    creationTimestamp: '2026-03-02T09:00:00Z'
    name: rendered-worker-f5f5b1b2176169ef27bb905865769d5a
    ownerReferences:
    - apiVersion: machineconfiguration.openshift.io/v1
      blockOwnerDeletion: true
      controller: true
      kind: MachineConfigPool
      name: worker
      uid: ''
    resourceVersion: '1'
  spec:
    baseOSExtensionsContainerImage: registry.example.com/ocp/release@sha256:579eb447a95813ba865bebb1a851fca96cd3f05c370b65544d0dd1f11b5ecaf1
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - contents:
            source: data:text/plain;charset=utf-8;base64,W2NyaW9dCiAgW2NyaW8ucnVudGltZV0KICAgIGRlZmF1bHRfdWxpbWl0cyA9IFsibm9maWxlPTEwNDg1NzYiXQo=
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/01-ctrcfg-defaultUlimits
        - contents:
            source: data:,%23%20Invented%20for%20tests.%0A%5Bcrio.image%5D%0Apause_image%20%3D%20%22registry.example.com%2Focp%2Frelease%40sha256%3A951ab5110cb43b92725e6551f76039152d2152a74a382b6cb852ec0445c2a2e8%22%0A
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/00-default
        - contents:
            source: data:,worker
          mode: 420
          overwrite: true
          path: /etc/role
        - contents:
            source: data:text/plain;charset=utf-8;base64,YXBpVmVyc2lvbjoga3ViZWxldC5jb25maWcuazhzLmlvL3YxYmV0YTEKYXV0aGVudGljYXRpb246CiAgYW5vbnltb3VzOiB7fQogIHdlYmhvb2s6CiAgICBjYWNoZVRUTDogMHMKICB4NTA5OiB7fQphdXRob3JpemF0aW9uOgogIHdlYmhvb2s6CiAgICBjYWNoZUF1dGhvcml6ZWRUVEw6IDBzCiAgICBjYWNoZVVuYXV0aG9yaXplZFRUTDogMHMKY2x1c3RlckROUzoKLSAxNzIuMzAuMC4xMApjb250YWluZXJSdW50aW1lRW5kcG9pbnQ6ICIiCmNwdU1hbmFnZXJSZWNvbmNpbGVQZXJpb2Q6IDBzCmNyYXNoTG9vcEJhY2tPZmY6IHt9CmV2aWN0aW9uUHJlc3N1cmVUcmFuc2l0aW9uUGVyaW9kOiAwcwpmYWlsU3dhcE9uOiBmYWxzZQpmZWF0dXJlR2F0ZXM6CiAgRXhhbXBsZUdhdGU6IHRydWUKZmlsZUNoZWNrRnJlcXVlbmN5OiAwcwpodHRwQ2hlY2tGcmVxdWVuY3k6IDBzCmltYWdlTWF4aW11bUdDQWdlOiAwcwppbWFnZU1pbmltdW1HQ0FnZTogMHMKa2luZDogS3ViZWxldENvbmZpZ3VyYXRpb24KbG9nZ2luZzoKICBmbHVzaEZyZXF1ZW5jeTogMAogIG9wdGlvbnM6CiAgICBqc29uOgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgICB0ZXh0OgogICAgICBpbmZvQnVmZmVyU2l6ZTogIjAiCiAgdmVyYm9zaXR5OiAwCm1heFBvZHM6IDI1MAptZW1vcnlTd2FwOiB7fQpub2RlU3RhdHVzUmVwb3J0RnJlcXVlbmN5OiAwcwpub2RlU3RhdHVzVXBkYXRlRnJlcXVlbmN5OiAwcwpydW50aW1lUmVxdWVzdFRpbWVvdXQ6IDBzCnNodXRkb3duR3JhY2VQZXJpb2Q6IDBzCnNodXRkb3duR3JhY2VQZXJpb2RDcml0aWNhbFBvZHM6IDBzCnN0cmVhbWluZ0Nvbm5lY3Rpb25JZGxlVGltZW91dDogMHMKc3luY0ZyZXF1ZW5jeTogMHMKdGxzQ2lwaGVyU3VpdGVzOgotIFRMU19BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1NgotIFRMU19FQ0RIRV9FQ0RTQV9XSVRIX0FFU18xMjhfR0NNX1NIQTI1NgotIFRMU19FQ0RIRV9SU0FfV0lUSF9BRVNfMTI4X0dDTV9TSEEyNTYKLSBUTFNfRUNESEVfRUNEU0FfV0lUSF9BRVNfMjU2X0dDTV9TSEEzODQKLSBUTFNfRUNESEVfUlNBX1dJVEhfQUVTXzI1Nl9HQ01fU0hBMzg0Ci0gVExTX0VDREhFX0VDRFNBX1dJVEhfQ0hBQ0hBMjBfUE9MWTEzMDVfU0hBMjU2Ci0gVExTX0VDREhFX1JTQV9XSVRIX0NIQUNIQTIwX1BPTFkxMzA1X1NIQTI1Ngp0bHNNaW5WZXJzaW9uOiBWZXJzaW9uVExTMTIKdm9sdW1lU3RhdHNBZ2dQZXJpb2Q6IDBzCg==
          mode: 420
          overwrite: true
          path: /etc/kubernetes/kubelet.conf
        - contents:
            source: data:text/plain;charset=utf-8;base64,Tk9ERV9TSVpJTkdfRU5BQkxFRD1mYWxzZQpTWVNURU1fUkVTRVJWRURfTUVNT1JZPTFHaQpTWVNURU1fUkVTRVJWRURfQ1BVPTUwMG0KU1lTVEVNX1JFU0VSVkVEX0VTPTFHaQo=
          mode: 420
          overwrite: true
          path: /etc/node-sizing-enabled.env
      systemd:
        units:
        - contents: '[Service]

            Type=oneshot

            ExecStart=/usr/bin/hostnamectl status

            '
          enabled: true
          name: node-name.service
        - contents: '[Service]

            ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf --v=4

            Restart=always

            '
          enabled: true
          name: kubelet.service
    extensions: []
    fips: false
    kernelArguments:
    - systemd.unified_cgroup_hierarchy=1
    - cgroup_no_v1="all"
    - psi=0
    kernelType: default
    osImageURL: registry.example.com/ocp/release@sha256:1f9009cfb51d832c1e1c8723f85440a763ffce0c1a663009fe92d8f331df08f1
kind: List
