# Add this under an overlay's `components` to keep enrolments by id. The replicas share one volume, so its storage
# class must offer ReadWriteMany with file locks, as EFS and NFS 4 do.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [volume.yaml]
patches:
  - target: {kind: Deployment, name: verifier}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --enrolments=/enrolments}
      - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: enrolments, mountPath: /enrolments}}
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: enrolments, persistentVolumeClaim: {claimName: enrolments}}}
      - {op: add, path: /spec/template/spec/securityContext, value: {fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}}
