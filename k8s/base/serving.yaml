apiVersion: apps/v1
kind: Deployment
metadata:
  name: verifier
spec:
  replicas: 0  # until the overlay pins a version
  strategy:
    rollingUpdate: {maxUnavailable: 0}  # a version that does not load never replaces one that does
  selector:
    matchLabels: &labels {app.kubernetes.io/component: verifier}
  template:
    metadata:
      labels: *labels
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      containers:
        - name: verifier
          image: inkproof
          command: [inkproof, serve]
          args: [--model=$(MODEL), --host=0.0.0.0, --port=8080]
          envFrom:
            - configMapRef: {name: inkproof-settings}
            - configMapRef: {name: served}
            - secretRef: {name: inkproof-mlflow-serving}
            - secretRef: {name: inkproof-tokens}
          env:
            - {name: MLFLOW_ENABLE_PROXY_MULTIPART_DOWNLOAD, value: "false"}  # through MLflow: S3 is out of reach
            - {name: MLFLOW_HTTP_REQUEST_TIMEOUT, value: "20"}  # to turn to its copy before the probe gives up
            - {name: OMP_NUM_THREADS, value: "2"}  # torch would count the node's cores
            - {name: HOME, value: /tmp}
          ports: [{name: http, containerPort: 8080}]
          startupProbe: {httpGet: &health {path: /health, port: http}, periodSeconds: 2, failureThreshold: 90}
          readinessProbe: {httpGet: {path: /ready, port: http}, timeoutSeconds: 5}
          livenessProbe: {httpGet: *health, timeoutSeconds: 5, failureThreshold: 6}
          lifecycle:
            preStop: {sleep: {seconds: 5}}  # until the Service has stopped sending requests
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 6Gi}
          volumeMounts: [{name: scratch, mountPath: /tmp}]
      volumes: [{name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
---
apiVersion: v1
kind: Service
metadata:
  name: verifier
spec:
  selector: {app.kubernetes.io/component: verifier}
  ports: [{name: http, port: 8080}]
