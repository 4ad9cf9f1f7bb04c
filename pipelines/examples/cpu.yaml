# A run without GPUs. docs/kubeflow.md lists the parameters.
repository: https://git.example.com/ml/signatures.git
image: registry.example.com/inkproof:0.6.0-cpu
