apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: enrolments
  namespace: inkproof
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
