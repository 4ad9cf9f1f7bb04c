# Amazon EKS, as cluster.yaml makes it. Pods reach S3 through their service accounts' roles, so there are no S3 keys.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: inkproof
resources: [../../base]
images:
  - {name: inkproof, newName: registry.example.com/inkproof, newTag: 0.6.0-cpu}
replicas:
  - {name: verifier, count: 0}  # 2, once MODEL names a version
configMapGenerator:
  - name: served
    behavior: merge
    literals: [MODEL=models:/inkproof-bank/1]
  - name: inkproof-settings
    behavior: merge
    options: {disableNameSuffixHash: true}
    literals: [AWS_DEFAULT_REGION=eu-west-1]
  - name: mlflow
    behavior: merge
    literals: [ARTIFACTS=s3://example-inkproof-mlflow]
