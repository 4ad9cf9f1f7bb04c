# A run on the GPU node group of k8s/overlays/eks/cluster.yaml.
repository: https://git.example.com/ml/signatures.git
revision: main
image: registry.example.com/inkproof:0.6.0-cpu
gpu_image: registry.example.com/inkproof:0.6.0-cuda
gpus: 1
gpu_type: nvidia.com/gpu
memory: 24Gi
node_selector: {pool: gpu}
tolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
