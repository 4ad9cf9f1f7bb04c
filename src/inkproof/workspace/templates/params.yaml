# `inkproof import` adds to this mapping. Under its name, a dataset can override any setting below.
datasets:
  demo:
    synthetic: {writers: 120, genuine: 6, forged: 4, seed: 0}
    preprocess:
      standard: {height: 40, width: 80}
    inknet:  # from random weights, so that it needs no download; they want higher rates
      {profile: standard, backbone: null, train: {learning_rate: 0.001, muon_learning_rate: 0.003}}
    train: {steps: 200, start_scale: 1.0}
    promote: {max_skilled_eer: 0.3, max_random_eer: 0.1}

# Each is trained on each dataset, and the best one is registered.
models: [msn, inknet]  # and there is idn

protocol: strict  # or paper: only to compare with published figures, and never registered

audit:
  duplicates: drop  # or keep
  max_unusable: 0.05  # the share of unreadable, blank or conflicting images above which preprocessing fails

# Named profiles; each model names its own.
preprocess:
  standard:
    height: 155
    width: 220
    min_component: 10  # smaller specks, in pixels of the scan, are removed
    even_tone: true  # so that the pen's shade cannot give the label away
    method: inkproof  # or paper
  wide: {height: 96, width: 224, min_component: 10, even_tone: true, method: inkproof}

split:
  seed: 0
  # Shares of the people. A whole public dataset is split by its paper's counts instead.
  validation: 0.2
  test: 0.2
  folds: null  # a number divides the people into so many parts, and tests on the part `fold`
  fold: 1

pairs:
  max_per_writer: 500  # of each kind: genuine, skilled, random

msn:
  profile: standard
  start_from: null  # a model to fine-tune: models:/NAME/VERSION, models:/NAME@ALIAS or a model folder
  train: {}  # overrides `train` below, for this model
  pairs: 4  # or 3, or 2
  attention: mutual  # or idn, or none
  direction: original_to_inverse  # or inverse_to_original
  guiding: original  # or inverse, both, or none

idn:
  profile: standard
  start_from: null
  train: {}
  variant: full  # or double_stream, or single_stream

inknet:
  profile: wide
  start_from: null
  # A ResNet-18 on the Hugging Face hub, the path of its .safetensors file, or null for random weights.
  backbone: timm/resnet18.tv_in1k@bbd144b3e5565108aad885f145491d11bc6ce807
  train:  # these override `train` below, even if you delete them here
    writers_per_batch: 4
    genuine_per_writer: 4
    strangers_per_reference: 2
    learning_rate: 0.0005
    muon_learning_rate: 0.0007
    weight_decay: 0.0
    ranking_weight: 1.0
    augmentation: 1.5
    new_writers: true
    pen_variation: 0.65
    start_scale: 1.0

train:
  seed: 0
  steps: 800  # 0 only calibrates
  also_on: []  # other datasets whose training writers it learns from too
  writers_per_batch: 8
  genuine_per_writer: 2
  forged_per_writer: 2
  strangers_per_reference: null  # a number limits the other people's signatures that each reference meets
  learning_rate: 0.002  # AdamW: everything but the wide kernels
  muon_learning_rate: 0.02  # Muon: the wide kernels
  weight_decay: 0.02
  random_share: 0.4  # of the forged pairs' weight, on other writers' signatures
  identity_weight: 1.0  # inknet has no such loss
  ranking_weight: 0.0
  augmentation: 1.0  # the strength of the warps; 0 turns them off
  new_writers: false  # mirror and bend all of a writer's images alike
  pen_variation: 0.0  # up to 1
  start_scale: 0.35  # images start at this share of their size, and grow
  validations: 4

evaluate:
  resamples: 2000

promote:
  automatic: true  # false holds a better model for `inkproof promote`
  # No model with a higher validation EER becomes champion by itself, not even the first.
  max_skilled_eer: 0.2
  max_random_eer: 0.15
  max_stranger_ratio: 0.75  # nor one whose EER is above this share of its EER with a stranger's reference
  min_stranger_eer: 0.15  # nor one that does better than this with a stranger's: it has found a shortcut
