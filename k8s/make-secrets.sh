#!/usr/bin/env bash
# Make the Secrets that are missing, with random values that touch no file and no command line.
# With --minio, also the keys of the development overlay's MinIO.
set -euo pipefail

random() { od -An -N20 -tx1 /dev/urandom | tr -d ' \n'; }

value_of() { kubectl --namespace inkproof get secret "$1" --output "jsonpath={.data.$2}" | base64 --decode; }

ensure() {
  local name=$1 present
  shift
  present=$(kubectl --namespace inkproof get secret "$name" --ignore-not-found --output name)
  if [[ -z $present ]]; then
    printf '%s\n' "$@" | kubectl --namespace inkproof create secret generic "$name" --from-env-file /dev/stdin
  fi
}

ensure inkproof-postgres "PGPASSWORD=$(random)"
ensure inkproof-mlflow-admin "MLFLOW_AUTH_ADMIN_PASSWORD=$(random)" "MLFLOW_FLASK_SERVER_SECRET_KEY=$(random)"
for account in pipeline serving; do
  ensure "inkproof-mlflow-$account" "MLFLOW_TRACKING_USERNAME=$account" "MLFLOW_TRACKING_PASSWORD=$(random)"
done
ensure inkproof-tokens "INKPROOF_TOKENS=$(random)" "INKPROOF_WRITE_TOKENS=$(random)"

if [[ ${1:-} == --minio ]]; then
  ensure inkproof-s3 AWS_ACCESS_KEY_ID=inkproof "AWS_SECRET_ACCESS_KEY=$(random)"
  ensure inkproof-mlflow-s3 "AWS_ACCESS_KEY_ID=$(value_of inkproof-s3 AWS_ACCESS_KEY_ID)" \
    "AWS_SECRET_ACCESS_KEY=$(value_of inkproof-s3 AWS_SECRET_ACCESS_KEY)"
fi
