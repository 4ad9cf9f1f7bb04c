# The job `calm` behaves as its validation writers did. In the job `drift`, everything has moved.
rule_files: [alerts.yaml]
evaluation_interval: 5m
tests:
  - interval: 1m
    input_series:
      - {series: 'inkproof_verdicts_total{job="calm",decision="genuine",calibration="own"}', values: 0+8x120}
      - {series: 'inkproof_verdicts_total{job="calm",decision="review",calibration="own"}', values: 0+2x120}
      - {series: 'inkproof_score_bucket{job="calm",le="0.5"}', values: 0+1x120}
      - {series: 'inkproof_score_bucket{job="calm",le="0.9"}', values: 0+9x120}
      - {series: 'inkproof_score_bucket{job="calm",le="+Inf"}', values: 0+10x120}
      - {series: 'inkproof_validation_unfamiliar_share{job="calm"}', values: 0.04x120}
      - {series: 'inkproof_validation_genuine_passed{job="calm"}', values: 0.8x120}
      - {series: 'inkproof_validation_genuine_median_score{job="calm"}', values: 0.7x120}
      - {series: 'inkproof_verdicts_total{job="drift",decision="genuine",calibration="own"}', values: 0+2x120}
      - {series: 'inkproof_verdicts_total{job="drift",decision="review",calibration="portable"}', values: 0+8x120}
      - {series: 'inkproof_score_bucket{job="drift",le="0.5"}', values: 0+9x120}
      - {series: 'inkproof_score_bucket{job="drift",le="+Inf"}', values: 0+10x120}
      - {series: 'inkproof_refusals_total{job="drift",code="unsigned"}', values: 0+3x120}
      - {series: 'inkproof_request_seconds_count{job="drift",route="verify",status="503"}', values: 0+3x120}
      - {series: 'inkproof_validation_unfamiliar_share{job="drift"}', values: 0.04x120}
      - {series: 'inkproof_validation_genuine_passed{job="drift"}', values: 0.8x120}
      - {series: 'inkproof_validation_genuine_median_score{job="drift"}', values: 0.7x120}
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples: [{labels: '{job="drift"}', value: 5}]
