# What a TrainJob's pods share. The TrainJob adds the image, the command, the resources and the placement.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: inkproof
spec:
  mlPolicy:
    numNodes: 1
    torch: {}
  template:
    spec:
      failurePolicy: {maxRestarts: 10}  # if one node goes, all start again from the checkpoint
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              backoffLimit: 0
              template:
                metadata:
                  labels: {app.kubernetes.io/component: trainjob, sidecar.istio.io/inject: "false"}
                spec:
                  restartPolicy: Never
                  serviceAccountName: inkproof-pipeline  # for its cloud role
                  automountServiceAccountToken: false
                  containers:
                    - name: node
                      image: set-by-the-trainjob
                      envFrom:
                        - configMapRef: {name: inkproof-settings}
                        - secretRef: {name: inkproof-mlflow-pipeline}
                        - secretRef: {name: inkproof-s3, optional: true}
                      securityContext:
                        runAsNonRoot: true
                        allowPrivilegeEscalation: false
                        readOnlyRootFilesystem: true
                        capabilities: {drop: [ALL]}
                        seccompProfile: {type: RuntimeDefault}
                      volumeMounts: [{name: shm, mountPath: /dev/shm}, {name: scratch, mountPath: /tmp}]
                  volumes: [{name: shm, emptyDir: {medium: Memory, sizeLimit: 2Gi}}, {name: scratch, emptyDir: {}}]
