# For `eksctl create cluster -f`. The GPU group scales from zero under the Cluster Autoscaler.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: inkproof, region: eu-west-1}
addons:
  - name: eks-pod-identity-agent
  - name: vpc-cni
    configurationValues: '{"enableNetworkPolicy": "true"}'
  - name: aws-ebs-csi-driver
    useDefaultPodIdentityAssociations: true
    configurationValues: '{"defaultStorageClass": {"enabled": true}}'
managedNodeGroups:
  - {name: cpu, instanceType: m6i.2xlarge, desiredCapacity: 3, volumeSize: 100}
  - name: gpu
    instanceTypes: [g5.2xlarge]  # one A10G, 32 GiB; not every region has every GPU type
    spot: true
    minSize: 0
    maxSize: 4
    desiredCapacity: 0
    volumeSize: 200
    labels: {pool: gpu}
    taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}]
    propagateASGTags: true
iam:
  podIdentityAssociations:
    - {namespace: kube-system, serviceAccountName: cluster-autoscaler, wellKnownPolicies: {autoScaler: true}}
    - namespace: inkproof
      serviceAccountName: inkproof-pipeline
      permissionPolicy:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "s3:ListBucket", Resource: "arn:aws:s3:::example-inkproof-data"}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"]
            Resource: "arn:aws:s3:::example-inkproof-data/*"
          - {Effect: Allow, Action: "s3:DeleteObject", Resource: "arn:aws:s3:::example-inkproof-data/*inkproof/checkpoints/*"}
    - namespace: inkproof
      serviceAccountName: mlflow
      permissionPolicy:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "s3:ListBucket", Resource: "arn:aws:s3:::example-inkproof-mlflow"}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"]
            Resource: "arn:aws:s3:::example-inkproof-mlflow/*"
