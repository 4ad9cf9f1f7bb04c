apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: enrolments
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
