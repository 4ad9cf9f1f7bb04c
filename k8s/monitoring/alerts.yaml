# Prometheus rules for the verifier. The drift alerts compare the last six hours with the model's validation writers,
# and stay silent below 200 verdicts. Check changes with `promtool test rules k8s/monitoring/alerts.test.yaml`.
groups:
  - name: inkproof
    rules:
      - record: inkproof:verdicts:6h
        expr: sum by (job) (increase(inkproof_verdicts_total[6h]))
      - record: inkproof:unfamiliar_share:6h
        expr: 1 - sum by (job) (increase(inkproof_verdicts_total{calibration="own"}[6h])) / (inkproof:verdicts:6h >= 200)
      - record: inkproof:genuine_share:6h
        expr: sum by (job) (increase(inkproof_verdicts_total{decision="genuine"}[6h])) / (inkproof:verdicts:6h >= 200)
      - record: inkproof:median_score:6h
        expr: >-
          histogram_quantile(0.5, sum by (job, le) (increase(inkproof_score_bucket[6h])))
          and on (job) inkproof:verdicts:6h >= 200

      - alert: InkproofUnfamiliarSigners
        expr: inkproof:unfamiliar_share:6h > max by (job) (inkproof_validation_unfamiliar_share) + 0.15
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Many signers are unlike the validation writers. Calibrate on recent scans.}
      - alert: InkproofFewPass
        expr: inkproof:genuine_share:6h < 0.7 * min by (job) (inkproof_validation_genuine_passed)
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Far fewer queries pass than genuine validation signatures did.}
      - alert: InkproofScoresFell
        expr: inkproof:median_score:6h < 0.7 * min by (job) (inkproof_validation_genuine_median_score)
        for: 30m
        labels: {severity: warning}
        annotations: {summary: The median score is far below that of genuine validation signatures.}
      - alert: InkproofUnusableScans
        expr: sum by (job) (increase(inkproof_refusals_total{code!="not_found"}[6h])) > 0.1 * inkproof:verdicts:6h + 20
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Over a tenth of the scans are unsigned or unreadable.}
      - alert: InkproofFailing
        expr: >-
          sum by (job) (rate(inkproof_request_seconds_count{status=~"5.."}[10m]))
          > 0.02 * sum by (job) (rate(inkproof_request_seconds_count{route!~"health|ready|metrics"}[10m]))
        for: 10m
        labels: {severity: critical}
        annotations: {summary: The verifier is overloaded or failing.}
