# For trying things out: MinIO in the cluster, and no GPUs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: inkproof
resources: [../../base, minio.yaml]
components: [../../restricted]
images:
  - {name: inkproof, newName: registry.example.com/inkproof, newTag: 0.6.0-cpu}
replicas:
  - {name: verifier, count: 0}  # 1, once MODEL names a version
configMapGenerator:
  - name: served
    behavior: merge
    literals: [MODEL=models:/inkproof-demo/1]
  - name: inkproof-settings
    behavior: merge
    options: {disableNameSuffixHash: true}
    literals: [AWS_ENDPOINT_URL=http://minio:9000]
patches:
  - target: {kind: ResourceQuota}
    patch: '[{"op": "replace", "path": "/spec/hard/requests.nvidia.com~1gpu", "value": "0"}]'
