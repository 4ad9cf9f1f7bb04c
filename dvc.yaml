# Written by `inkproof plan` from params.yaml: edit that file, not this one.
#
# `plan` runs first. It validates params.yaml, and gives each stage a file with that stage's own
# settings and a hash of its code. So a stage reruns exactly when these, or its data, change.

stages:
  plan:
    cmd: inkproof plan --check
    always_changed: true
    outs:
      - .inkproof/plan:
          cache: false
  generate:
    foreach:
      demo:
        dataset: demo
    do:
      cmd: inkproof generate ${item.dataset}
      deps:
        - .inkproof/plan/generate@${key}.json
      outs:
        - data/raw/${item.dataset}
      metrics: []
  preprocess:
    foreach:
      demo-standard:
        dataset: demo
        profile: standard
    do:
      cmd: inkproof preprocess ${item.dataset} ${item.profile}
      deps:
        - .inkproof/plan/preprocess@${key}.json
        - data/raw/${item.dataset}
      outs:
        - data/processed/${item.dataset}/${item.profile}
      metrics:
        - reports/${item.dataset}/audit-${item.profile}.json:
            cache: false
  pairs:
    foreach:
      demo:
        dataset: demo
    do:
      cmd: inkproof pairs ${item.dataset}
      deps:
        - .inkproof/plan/pairs@${key}.json
        - data/processed/${item.dataset}
      outs:
        - data/pairs/${item.dataset}
      metrics: []
  borrow:
    foreach: {}
    do:
      cmd: inkproof borrow ${item.dataset} ${item.model} ${item.other}
      deps:
        - .inkproof/plan/borrow@${key}.json
        - data/processed/${item.dataset}/${item.profile}
        - data/pairs/${item.dataset}
        - data/processed/${item.other}/${item.profile}
        - data/pairs/${item.other}
      outs:
        - data/processed/_borrowed/${item.dataset}/${item.model}/${item.other}
      metrics: []
  train:
    foreach:
      demo-msn:
        dataset: demo
        model: msn
        profile: standard
        extra_data: .inkproof/plan/nothing.json
      demo-inknet:
        dataset: demo
        model: inknet
        profile: standard
        extra_data: .inkproof/plan/nothing.json
    do:
      cmd: inkproof train ${item.dataset} ${item.model}
      deps:
        - .inkproof/plan/train@${key}.json
        - data/processed/${item.dataset}/${item.profile}
        - data/pairs/${item.dataset}
        - ${item.extra_data}
      outs:
        - models/${item.dataset}/${item.model}
        - reports/${item.dataset}/${item.model}/training.json
        - reports/${item.dataset}/${item.model}/history.csv
      metrics: []
  evaluate:
    foreach:
      demo-msn:
        dataset: demo
        model: msn
        profile: standard
        extra_data: .inkproof/plan/nothing.json
      demo-inknet:
        dataset: demo
        model: inknet
        profile: standard
        extra_data: .inkproof/plan/nothing.json
    do:
      cmd: inkproof evaluate ${item.dataset} ${item.model}
      deps:
        - .inkproof/plan/evaluate@${key}.json
        - data/processed/${item.dataset}/${item.profile}
        - data/pairs/${item.dataset}
        - models/${item.dataset}/${item.model}
        - reports/${item.dataset}/audit-${item.profile}.json
      outs:
        - reports/${item.dataset}/${item.model}/scores.csv
        - reports/${item.dataset}/${item.model}/roc-skilled.csv
        - reports/${item.dataset}/${item.model}/roc-random.csv
        - reports/${item.dataset}/${item.model}/report.md
        - reports/${item.dataset}/${item.model}/report.html
        - reports/${item.dataset}/${item.model}/metrics.json:
            cache: false
      metrics:
        - reports/${item.dataset}/${item.model}/headline.json:
            cache: false
  register:
    foreach:
      demo:
        dataset: demo
    do:
      cmd: inkproof register ${item.dataset}
      always_changed: true
      deps:
        - models/${item.dataset}
        - reports/${item.dataset}
plots:
  - demo-msn-loss:
      x: step
      y:
        reports/demo/msn/history.csv: loss
  - demo-msn-validation:
      x: step
      y:
        reports/demo/msn/history.csv: mean_eer
  - demo-msn-roc:
      x: far
      y:
        reports/demo/msn/roc-skilled.csv: true_accept_rate
        reports/demo/msn/roc-random.csv: true_accept_rate
  - demo-inknet-loss:
      x: step
      y:
        reports/demo/inknet/history.csv: loss
  - demo-inknet-validation:
      x: step
      y:
        reports/demo/inknet/history.csv: mean_eer
  - demo-inknet-roc:
      x: far
      y:
        reports/demo/inknet/roc-skilled.csv: true_accept_rate
        reports/demo/inknet/roc-random.csv: true_accept_rate
