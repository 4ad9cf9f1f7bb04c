# PIPELINE DEFINITION
# Name: inkproof
# Description: From DVC data in S3 to a promoted model, for each dataset of a git revision.
# Inputs:
#    folder: str [Default: '.']
#    gpu_image: str
#    gpu_type: str [Default: 'nvidia.com/gpu']
#    gpus: str [Default: '0']
#    image: str
#    memory: str [Default: '8Gi']
#    node_selector: dict [Default: {}]
#    nodes: int [Default: 1.0]
#    repository: str
#    revision: str [Default: 'HEAD']
#    tolerations: list [Default: []]
components:
  comp-condition-3:
    dag:
      tasks:
        in-one-pod:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-in-one-pod
          inputs:
            artifacts:
              paired:
                componentInputArtifact: pipelinechannel--pairs-paired
            parameters:
              dataset:
                componentInputParameter: pipelinechannel--dataset
              gpu_image:
                componentInputParameter: pipelinechannel--gpu_image
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              gpus:
                componentInputParameter: pipelinechannel--gpus
              image:
                componentInputParameter: pipelinechannel--image
              memory:
                componentInputParameter: pipelinechannel--memory
              model:
                componentInputParameter: pipelinechannel--pairs-Output-loop-item
              node_selector:
                componentInputParameter: pipelinechannel--node_selector
              nodes:
                componentInputParameter: pipelinechannel--nodes
              one_gpu:
                componentInputParameter: pipelinechannel--one_gpu
              tolerations:
                componentInputParameter: pipelinechannel--tolerations
          taskInfo:
            name: in-one-pod
    inputDefinitions:
      artifacts:
        pipelinechannel--pairs-paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--dataset:
          parameterType: STRING
        pipelinechannel--gpu_image:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--gpus:
          parameterType: STRING
        pipelinechannel--image:
          parameterType: STRING
        pipelinechannel--memory:
          parameterType: STRING
        pipelinechannel--node_selector:
          parameterType: STRUCT
        pipelinechannel--nodes:
          parameterType: NUMBER_INTEGER
        pipelinechannel--one_gpu:
          parameterType: STRING
        pipelinechannel--pairs-Output-loop-item:
          parameterType: STRING
        pipelinechannel--tolerations:
          parameterType: LIST
  comp-condition-4:
    dag:
      tasks:
        on-several-nodes:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-on-several-nodes
          inputs:
            artifacts:
              paired:
                componentInputArtifact: pipelinechannel--pairs-paired
            parameters:
              dataset:
                componentInputParameter: pipelinechannel--dataset
              gpu_image:
                componentInputParameter: pipelinechannel--gpu_image
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              gpus:
                componentInputParameter: pipelinechannel--gpus
              image:
                componentInputParameter: pipelinechannel--image
              memory:
                componentInputParameter: pipelinechannel--memory
              model:
                componentInputParameter: pipelinechannel--pairs-Output-loop-item
              node_selector:
                componentInputParameter: pipelinechannel--node_selector
              nodes:
                componentInputParameter: pipelinechannel--nodes
              one_gpu:
                componentInputParameter: pipelinechannel--one_gpu
              tolerations:
                componentInputParameter: pipelinechannel--tolerations
          taskInfo:
            name: on-several-nodes
    inputDefinitions:
      artifacts:
        pipelinechannel--pairs-paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--dataset:
          parameterType: STRING
        pipelinechannel--gpu_image:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--gpus:
          parameterType: STRING
        pipelinechannel--image:
          parameterType: STRING
        pipelinechannel--memory:
          parameterType: STRING
        pipelinechannel--node_selector:
          parameterType: STRUCT
        pipelinechannel--nodes:
          parameterType: NUMBER_INTEGER
        pipelinechannel--one_gpu:
          parameterType: STRING
        pipelinechannel--pairs-Output-loop-item:
          parameterType: STRING
        pipelinechannel--tolerations:
          parameterType: LIST
  comp-condition-branches-2:
    dag:
      tasks:
        condition-3:
          componentRef:
            name: comp-condition-3
          inputs:
            artifacts:
              pipelinechannel--pairs-paired:
                componentInputArtifact: pipelinechannel--pairs-paired
            parameters:
              pipelinechannel--dataset:
                componentInputParameter: pipelinechannel--dataset
              pipelinechannel--gpu_image:
                componentInputParameter: pipelinechannel--gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--gpus:
                componentInputParameter: pipelinechannel--gpus
              pipelinechannel--image:
                componentInputParameter: pipelinechannel--image
              pipelinechannel--memory:
                componentInputParameter: pipelinechannel--memory
              pipelinechannel--node_selector:
                componentInputParameter: pipelinechannel--node_selector
              pipelinechannel--nodes:
                componentInputParameter: pipelinechannel--nodes
              pipelinechannel--one_gpu:
                componentInputParameter: pipelinechannel--one_gpu
              pipelinechannel--pairs-Output-loop-item:
                componentInputParameter: pipelinechannel--pairs-Output-loop-item
              pipelinechannel--tolerations:
                componentInputParameter: pipelinechannel--tolerations
          taskInfo:
            name: one-node
          triggerPolicy:
            condition: int(inputs.parameter_values['pipelinechannel--nodes']) == 1
        condition-4:
          componentRef:
            name: comp-condition-4
          inputs:
            artifacts:
              pipelinechannel--pairs-paired:
                componentInputArtifact: pipelinechannel--pairs-paired
            parameters:
              pipelinechannel--dataset:
                componentInputParameter: pipelinechannel--dataset
              pipelinechannel--gpu_image:
                componentInputParameter: pipelinechannel--gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--gpus:
                componentInputParameter: pipelinechannel--gpus
              pipelinechannel--image:
                componentInputParameter: pipelinechannel--image
              pipelinechannel--memory:
                componentInputParameter: pipelinechannel--memory
              pipelinechannel--node_selector:
                componentInputParameter: pipelinechannel--node_selector
              pipelinechannel--nodes:
                componentInputParameter: pipelinechannel--nodes
              pipelinechannel--one_gpu:
                componentInputParameter: pipelinechannel--one_gpu
              pipelinechannel--pairs-Output-loop-item:
                componentInputParameter: pipelinechannel--pairs-Output-loop-item
              pipelinechannel--tolerations:
                componentInputParameter: pipelinechannel--tolerations
          taskInfo:
            name: several-nodes
          triggerPolicy:
            condition: '!(int(inputs.parameter_values[''pipelinechannel--nodes''])
              == 1)'
    inputDefinitions:
      artifacts:
        pipelinechannel--pairs-paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--dataset:
          parameterType: STRING
        pipelinechannel--gpu_image:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--gpus:
          parameterType: STRING
        pipelinechannel--image:
          parameterType: STRING
        pipelinechannel--memory:
          parameterType: STRING
        pipelinechannel--node_selector:
          parameterType: STRUCT
        pipelinechannel--nodes:
          parameterType: NUMBER_INTEGER
        pipelinechannel--one_gpu:
          parameterType: STRING
        pipelinechannel--pairs-Output-loop-item:
          parameterType: STRING
        pipelinechannel--tolerations:
          parameterType: LIST
  comp-evaluate:
    executorLabel: exec-evaluate
    inputDefinitions:
      artifacts:
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        model:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
        roc_random:
          artifactType:
            schemaTitle: system.ClassificationMetrics
            schemaVersion: 0.0.1
        roc_skilled:
          artifactType:
            schemaTitle: system.ClassificationMetrics
            schemaVersion: 0.0.1
  comp-evaluate-2:
    executorLabel: exec-evaluate-2
    inputDefinitions:
      artifacts:
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        model:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
        roc_random:
          artifactType:
            schemaTitle: system.ClassificationMetrics
            schemaVersion: 0.0.1
        roc_skilled:
          artifactType:
            schemaTitle: system.ClassificationMetrics
            schemaVersion: 0.0.1
  comp-fetch:
    executorLabel: exec-fetch
    inputDefinitions:
      parameters:
        folder:
          parameterType: STRING
        gpus:
          parameterType: STRING
        repository:
          parameterType: STRING
        revision:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        fetched:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
        one_gpu:
          parameterType: STRING
  comp-for-loop-1:
    dag:
      tasks:
        one-dataset:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-one-dataset
          inputs:
            artifacts:
              fetched:
                componentInputArtifact: pipelinechannel--fetch-fetched
            parameters:
              dataset:
                componentInputParameter: pipelinechannel--fetch-Output-loop-item
              gpu_image:
                componentInputParameter: pipelinechannel--gpu_image
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              gpus:
                componentInputParameter: pipelinechannel--gpus
              image:
                componentInputParameter: pipelinechannel--image
              memory:
                componentInputParameter: pipelinechannel--memory
              node_selector:
                componentInputParameter: pipelinechannel--node_selector
              nodes:
                componentInputParameter: pipelinechannel--nodes
              one_gpu:
                componentInputParameter: pipelinechannel--fetch-one_gpu
              tolerations:
                componentInputParameter: pipelinechannel--tolerations
          taskInfo:
            name: one-dataset
    inputDefinitions:
      artifacts:
        pipelinechannel--fetch-fetched:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--fetch-Output:
          parameterType: LIST
        pipelinechannel--fetch-Output-loop-item:
          parameterType: STRING
        pipelinechannel--fetch-one_gpu:
          parameterType: STRING
        pipelinechannel--gpu_image:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--gpus:
          parameterType: STRING
        pipelinechannel--image:
          parameterType: STRING
        pipelinechannel--memory:
          parameterType: STRING
        pipelinechannel--node_selector:
          parameterType: STRUCT
        pipelinechannel--nodes:
          parameterType: NUMBER_INTEGER
        pipelinechannel--tolerations:
          parameterType: LIST
  comp-for-loop-1-2:
    dag:
      tasks:
        condition-branches-2:
          componentRef:
            name: comp-condition-branches-2
          inputs:
            artifacts:
              pipelinechannel--pairs-paired:
                componentInputArtifact: pipelinechannel--pairs-paired
            parameters:
              pipelinechannel--dataset:
                componentInputParameter: pipelinechannel--dataset
              pipelinechannel--gpu_image:
                componentInputParameter: pipelinechannel--gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--gpus:
                componentInputParameter: pipelinechannel--gpus
              pipelinechannel--image:
                componentInputParameter: pipelinechannel--image
              pipelinechannel--memory:
                componentInputParameter: pipelinechannel--memory
              pipelinechannel--node_selector:
                componentInputParameter: pipelinechannel--node_selector
              pipelinechannel--nodes:
                componentInputParameter: pipelinechannel--nodes
              pipelinechannel--one_gpu:
                componentInputParameter: pipelinechannel--one_gpu
              pipelinechannel--pairs-Output-loop-item:
                componentInputParameter: pipelinechannel--pairs-Output-loop-item
              pipelinechannel--tolerations:
                componentInputParameter: pipelinechannel--tolerations
          taskInfo:
            name: condition-branches-2
    inputDefinitions:
      artifacts:
        pipelinechannel--pairs-paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--dataset:
          parameterType: STRING
        pipelinechannel--gpu_image:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--gpus:
          parameterType: STRING
        pipelinechannel--image:
          parameterType: STRING
        pipelinechannel--memory:
          parameterType: STRING
        pipelinechannel--node_selector:
          parameterType: STRUCT
        pipelinechannel--nodes:
          parameterType: NUMBER_INTEGER
        pipelinechannel--one_gpu:
          parameterType: STRING
        pipelinechannel--pairs-Output:
          parameterType: LIST
        pipelinechannel--pairs-Output-loop-item:
          parameterType: STRING
        pipelinechannel--tolerations:
          parameterType: LIST
  comp-in-one-pod:
    dag:
      tasks:
        evaluate:
          cachingOptions: {}
          componentRef:
            name: comp-evaluate
          dependentTasks:
          - train
          inputs:
            artifacts:
              trained:
                taskOutputArtifact:
                  outputArtifactKey: trained
                  producerTask: train
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--one_gpu'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_image'']}}'
              dataset:
                componentInputParameter: dataset
              memory_limit:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
              memory_request:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
              model:
                componentInputParameter: model
              pipelinechannel--gpu_image:
                componentInputParameter: gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--memory:
                componentInputParameter: memory
              pipelinechannel--one_gpu:
                componentInputParameter: one_gpu
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 2
          taskInfo:
            name: evaluate
        train:
          cachingOptions: {}
          componentRef:
            name: comp-train
          inputs:
            artifacts:
              paired:
                componentInputArtifact: paired
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpus'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_image'']}}'
              dataset:
                componentInputParameter: dataset
              gpus:
                componentInputParameter: gpus
              memory_limit:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
              memory_request:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
              model:
                componentInputParameter: model
              pipelinechannel--gpu_image:
                componentInputParameter: gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--gpus:
                componentInputParameter: gpus
              pipelinechannel--memory:
                componentInputParameter: memory
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 10
          taskInfo:
            name: train
    inputDefinitions:
      artifacts:
        paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        gpu_image:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        gpus:
          parameterType: STRING
        image:
          parameterType: STRING
        memory:
          parameterType: STRING
        model:
          parameterType: STRING
        node_selector:
          parameterType: STRUCT
        nodes:
          parameterType: NUMBER_INTEGER
        one_gpu:
          parameterType: STRING
        tolerations:
          parameterType: LIST
  comp-on-several-nodes:
    dag:
      tasks:
        evaluate:
          cachingOptions: {}
          componentRef:
            name: comp-evaluate-2
          dependentTasks:
          - train-on-nodes
          inputs:
            artifacts:
              trained:
                taskOutputArtifact:
                  outputArtifactKey: trained
                  producerTask: train-on-nodes
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--one_gpu'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_image'']}}'
              dataset:
                componentInputParameter: dataset
              memory_limit:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
              memory_request:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
              model:
                componentInputParameter: model
              pipelinechannel--gpu_image:
                componentInputParameter: gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--memory:
                componentInputParameter: memory
              pipelinechannel--one_gpu:
                componentInputParameter: one_gpu
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 2
          taskInfo:
            name: evaluate
        train-on-nodes:
          cachingOptions: {}
          componentRef:
            name: comp-train-on-nodes
          inputs:
            artifacts:
              paired:
                componentInputArtifact: paired
            parameters:
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
              dataset:
                componentInputParameter: dataset
              gpu_type:
                componentInputParameter: gpu_type
              gpus:
                componentInputParameter: gpus
              image:
                componentInputParameter: gpu_image
              memory:
                componentInputParameter: memory
              model:
                componentInputParameter: model
              node_selector:
                componentInputParameter: node_selector
              nodes:
                componentInputParameter: nodes
              pipelinechannel--image:
                componentInputParameter: image
              tolerations:
                componentInputParameter: tolerations
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 2
          taskInfo:
            name: train-on-nodes
    inputDefinitions:
      artifacts:
        paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        gpu_image:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        gpus:
          parameterType: STRING
        image:
          parameterType: STRING
        memory:
          parameterType: STRING
        model:
          parameterType: STRING
        node_selector:
          parameterType: STRUCT
        nodes:
          parameterType: NUMBER_INTEGER
        one_gpu:
          parameterType: STRING
        tolerations:
          parameterType: LIST
  comp-one-dataset:
    dag:
      tasks:
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-2
          dependentTasks:
          - pairs
          inputs:
            artifacts:
              pipelinechannel--pairs-paired:
                taskOutputArtifact:
                  outputArtifactKey: paired
                  producerTask: pairs
            parameters:
              pipelinechannel--dataset:
                componentInputParameter: dataset
              pipelinechannel--gpu_image:
                componentInputParameter: gpu_image
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--gpus:
                componentInputParameter: gpus
              pipelinechannel--image:
                componentInputParameter: image
              pipelinechannel--memory:
                componentInputParameter: memory
              pipelinechannel--node_selector:
                componentInputParameter: node_selector
              pipelinechannel--nodes:
                componentInputParameter: nodes
              pipelinechannel--one_gpu:
                componentInputParameter: one_gpu
              pipelinechannel--pairs-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: pairs
              pipelinechannel--tolerations:
                componentInputParameter: tolerations
          parameterIterator:
            itemInput: pipelinechannel--pairs-Output-loop-item
            items:
              inputParameter: pipelinechannel--pairs-Output
          taskInfo:
            name: models
        pairs:
          cachingOptions: {}
          componentRef:
            name: comp-pairs
          dependentTasks:
          - preprocess
          inputs:
            artifacts:
              processed:
                taskOutputArtifact:
                  outputArtifactKey: processed
                  producerTask: preprocess
            parameters:
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
              dataset:
                componentInputParameter: dataset
              pipelinechannel--image:
                componentInputParameter: image
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 2
          taskInfo:
            name: pairs
        preprocess:
          cachingOptions: {}
          componentRef:
            name: comp-preprocess
          inputs:
            artifacts:
              fetched:
                componentInputArtifact: fetched
            parameters:
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
              dataset:
                componentInputParameter: dataset
              pipelinechannel--image:
                componentInputParameter: image
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 2
          taskInfo:
            name: preprocess
        register:
          cachingOptions: {}
          componentRef:
            name: comp-register
          dependentTasks:
          - for-loop-1
          - pairs
          inputs:
            artifacts:
              paired:
                taskOutputArtifact:
                  outputArtifactKey: paired
                  producerTask: pairs
            parameters:
              base_image:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
              dataset:
                componentInputParameter: dataset
              pipelinechannel--image:
                componentInputParameter: image
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 1.0
            backoffMaxDuration: 82800s
            maxRetryCount: 2
          taskInfo:
            name: register
    inputDefinitions:
      artifacts:
        fetched:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        gpu_image:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        gpus:
          parameterType: STRING
        image:
          parameterType: STRING
        memory:
          parameterType: STRING
        node_selector:
          parameterType: STRUCT
        nodes:
          parameterType: NUMBER_INTEGER
        one_gpu:
          parameterType: STRING
        tolerations:
          parameterType: LIST
  comp-pairs:
    executorLabel: exec-pairs
    inputDefinitions:
      artifacts:
        processed:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-preprocess:
    executorLabel: exec-preprocess
    inputDefinitions:
      artifacts:
        fetched:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        processed:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-register:
    executorLabel: exec-register
    inputDefinitions:
      artifacts:
        paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
  comp-train:
    executorLabel: exec-train
    inputDefinitions:
      artifacts:
        paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        gpus:
          parameterType: STRING
        model:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
  comp-train-on-nodes:
    executorLabel: exec-train-on-nodes
    inputDefinitions:
      artifacts:
        paired:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        dataset:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        gpus:
          parameterType: STRING
        image:
          parameterType: STRING
        memory:
          parameterType: STRING
        model:
          parameterType: STRING
        node_selector:
          parameterType: STRUCT
        nodes:
          parameterType: NUMBER_INTEGER
        tolerations:
          parameterType: LIST
    outputDefinitions:
      artifacts:
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-evaluate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    trained: Input[Model],\n    dataset: str,\n  \
          \  model: str,\n    metrics: Output[Metrics],\n    roc_skilled: Output[ClassificationMetrics],\n\
          \    roc_random: Output[ClassificationMetrics],\n    report: Output[HTML],\n\
          ) -> None:\n    \"\"\"Measure a model on the validation and test writers.\"\
          \"\"\n    from inkproof.cluster.artifacts import pod_after, show\n\n   \
          \ with pod_after(trained, dataset) as pod:\n        for job in pod.jobs(\"\
          evaluate\", model=model):\n            pod.run(job)\n        show(pod, pod.job(\"\
          evaluate\", model), metrics, {\"skilled\": roc_skilled, \"random\": roc_random},\
          \ report)\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--gpu_image'']}}'
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--one_gpu'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 2.0
          resourceCpuRequest: '2'
          resourceMemoryLimit: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
          resourceMemoryRequest: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
    exec-evaluate-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    trained: Input[Model],\n    dataset: str,\n  \
          \  model: str,\n    metrics: Output[Metrics],\n    roc_skilled: Output[ClassificationMetrics],\n\
          \    roc_random: Output[ClassificationMetrics],\n    report: Output[HTML],\n\
          ) -> None:\n    \"\"\"Measure a model on the validation and test writers.\"\
          \"\"\n    from inkproof.cluster.artifacts import pod_after, show\n\n   \
          \ with pod_after(trained, dataset) as pod:\n        for job in pod.jobs(\"\
          evaluate\", model=model):\n            pod.run(job)\n        show(pod, pod.job(\"\
          evaluate\", model), metrics, {\"skilled\": roc_skilled, \"random\": roc_random},\
          \ report)\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--gpu_image'']}}'
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--one_gpu'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 2.0
          resourceCpuRequest: '2'
          resourceMemoryLimit: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
          resourceMemoryRequest: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
    exec-fetch:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - fetch
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef fetch(\n    repository: str,\n    revision: str,\n    folder:\
          \ str,\n    gpus: str,\n    fetched: Output[Dataset],\n    one_gpu: OutputPath(str),\
          \  # type: ignore[valid-type]\n) -> list[str]:\n    \"\"\"Pin a revision:\
          \ its settings, and the hashes of its data in S3. Returns its datasets.\"\
          \"\"\n    from pathlib import Path\n\n    from inkproof import process\n\
          \    from inkproof.cluster.artifacts import describe\n    from inkproof.cluster.revision\
          \ import Revision\n\n    process.set_up()\n    found = Revision.fetch(repository,\
          \ revision, folder)\n    describe(fetched, found)\n    Path(one_gpu).write_text(str(min(int(gpus),\
          \ 1)))  # all that evaluation can use; a pipeline cannot do sums\n    return\
          \ found.datasets\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-pairs:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pairs
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pairs(processed: Input[Dataset], dataset: str, paired: Output[Dataset])\
          \ -> list[str]:\n    \"\"\"Split, pair and borrow writers. Returns the models\
          \ with work left, so that no other asks for a GPU.\"\"\"\n    from inkproof.cluster.artifacts\
          \ import pass_on, pod_after\n\n    with pod_after(processed, dataset) as\
          \ pod:\n        for job in (jobs := pod.jobs(\"pairs\")):\n            pod.run(job)\n\
          \        pass_on(pod, jobs, paired)\n        return list(dict.fromkeys(job.variant\
          \ for job in pod.jobs(\"evaluate\") if not pod.is_done(job)))\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-preprocess:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - preprocess
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef preprocess(fetched: Input[Dataset], dataset: str, processed:\
          \ Output[Dataset]) -> None:\n    \"\"\"Pull the raw images, or generate\
          \ them, and clean them for each profile.\"\"\"\n    from inkproof.cluster.artifacts\
          \ import pass_on, pod_after\n\n    with pod_after(fetched, dataset) as pod:\n\
          \        for job in (jobs := pod.jobs(\"preprocess\")):\n            pod.run(job)\n\
          \        pass_on(pod, jobs, processed)\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-register:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - register
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef register(paired: Input[Dataset], dataset: str) -> None:\n   \
          \ \"\"\"Put the dataset's best model in the registry, and promote it if\
          \ it deserves that.\"\"\"\n    from inkproof.cluster.artifacts import pod_after\n\
          \n    with pod_after(paired, dataset) as pod:\n        pod.register()\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-train:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train(paired: Input[Dataset], dataset: str, model: str, gpus:\
          \ str, trained: Output[Model]) -> None:\n    \"\"\"Train in this pod, from\
          \ the checkpoint in S3 if there is one.\"\"\"\n    from inkproof.cluster.artifacts\
          \ import pass_on, pod_after\n\n    with pod_after(paired, dataset) as pod:\n\
          \        pod.train(model, int(gpus))\n        pass_on(pod, [pod.job(\"train\"\
          , model)], trained)\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--gpu_image'']}}'
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpus'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 2.0
          resourceCpuRequest: '2'
          resourceMemoryLimit: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
          resourceMemoryRequest: '{{$.inputs.parameters[''pipelinechannel--memory'']}}'
    exec-train-on-nodes:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train_on_nodes
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train_on_nodes(\n    paired: Input[Dataset],\n    dataset: str,\n\
          \    model: str,\n    nodes: int,\n    image: str,\n    gpus: str,\n   \
          \ gpu_type: str,\n    memory: str,\n    node_selector: dict[str, str],\n\
          \    tolerations: list[dict[str, str]],\n    trained: Output[Model],\n)\
          \ -> None:\n    \"\"\"Start a TrainJob, and wait for it.\"\"\"\n    import\
          \ os\n\n    from inkproof.cluster.artifacts import pass_on, pod_after\n\
          \    from inkproof.cluster.trainjob import Nodes, manifest, run_to_the_end\n\
          \n    with pod_after(paired, dataset) as pod:\n        if not pod.is_done(job\
          \ := pod.job(\"train\", model)):\n            wanted = Nodes(int(nodes),\
          \ image, int(gpus), gpu_type, memory, node_selector, tolerations)\n    \
          \        place, heartbeat = (os.environ[\"POD_NAMESPACE\"], os.environ.get(\"\
          POD_NAME\")), pod.heartbeat(model)\n            run_to_the_end(manifest(pod.revision,\
          \ job, wanted), *place, heartbeat.beat)\n            heartbeat.remove()\n\
          \        pass_on(pod, [job], trained)\n\n"
        image: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
pipelineInfo:
  description: From DVC data in S3 to a promoted model, for each dataset of a git
    revision.
  name: inkproof
root:
  dag:
    tasks:
      fetch:
        cachingOptions: {}
        componentRef:
          name: comp-fetch
        inputs:
          parameters:
            base_image:
              runtimeValue:
                constant: '{{$.inputs.parameters[''pipelinechannel--image'']}}'
            folder:
              componentInputParameter: folder
            gpus:
              componentInputParameter: gpus
            pipelinechannel--image:
              componentInputParameter: image
            repository:
              componentInputParameter: repository
            revision:
              componentInputParameter: revision
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 1.0
          backoffMaxDuration: 82800s
          maxRetryCount: 2
        taskInfo:
          name: fetch
      for-loop-1:
        componentRef:
          name: comp-for-loop-1
        dependentTasks:
        - fetch
        inputs:
          artifacts:
            pipelinechannel--fetch-fetched:
              taskOutputArtifact:
                outputArtifactKey: fetched
                producerTask: fetch
          parameters:
            pipelinechannel--fetch-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: fetch
            pipelinechannel--fetch-one_gpu:
              taskOutputParameter:
                outputParameterKey: one_gpu
                producerTask: fetch
            pipelinechannel--gpu_image:
              componentInputParameter: gpu_image
            pipelinechannel--gpu_type:
              componentInputParameter: gpu_type
            pipelinechannel--gpus:
              componentInputParameter: gpus
            pipelinechannel--image:
              componentInputParameter: image
            pipelinechannel--memory:
              componentInputParameter: memory
            pipelinechannel--node_selector:
              componentInputParameter: node_selector
            pipelinechannel--nodes:
              componentInputParameter: nodes
            pipelinechannel--tolerations:
              componentInputParameter: tolerations
        parameterIterator:
          itemInput: pipelinechannel--fetch-Output-loop-item
          items:
            inputParameter: pipelinechannel--fetch-Output
        taskInfo:
          name: datasets
  inputDefinitions:
    parameters:
      folder:
        defaultValue: .
        isOptional: true
        parameterType: STRING
      gpu_image:
        parameterType: STRING
      gpu_type:
        defaultValue: nvidia.com/gpu
        isOptional: true
        parameterType: STRING
      gpus:
        defaultValue: '0'
        isOptional: true
        parameterType: STRING
      image:
        parameterType: STRING
      memory:
        defaultValue: 8Gi
        isOptional: true
        parameterType: STRING
      node_selector:
        defaultValue: {}
        isOptional: true
        parameterType: STRUCT
      nodes:
        defaultValue: 1.0
        isOptional: true
        parameterType: NUMBER_INTEGER
      repository:
        parameterType: STRING
      revision:
        defaultValue: HEAD
        isOptional: true
        parameterType: STRING
      tolerations:
        defaultValue: []
        isOptional: true
        parameterType: LIST
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-evaluate:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shm
          nodeSelector:
            nodeSelectorJson:
              componentInputParameter: node_selector
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
          tolerations:
          - tolerationJson:
              componentInputParameter: tolerations
        exec-evaluate-2:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shm
          nodeSelector:
            nodeSelectorJson:
              componentInputParameter: node_selector
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
          tolerations:
          - tolerationJson:
              componentInputParameter: tolerations
        exec-fetch:
          activeDeadlineSeconds: '82800'
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: GIT_USERNAME
              secretKey: GIT_USERNAME
            - envVar: GIT_PASSWORD
              secretKey: GIT_PASSWORD
            optional: true
            secretName: inkproof-git
            secretNameParameter:
              runtimeValue:
                constant: inkproof-git
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
        exec-pairs:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
        exec-preprocess:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
        exec-register:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
        exec-train:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shm
          nodeSelector:
            nodeSelectorJson:
              componentInputParameter: node_selector
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
          tolerations:
          - tolerationJson:
              componentInputParameter: tolerations
        exec-train-on-nodes:
          activeDeadlineSeconds: '82800'
          configMapAsEnv:
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: MLFLOW_TRACKING_URI
              envVar: MLFLOW_TRACKING_URI
            - configMapKey: AWS_DEFAULT_REGION
              envVar: AWS_DEFAULT_REGION
            optional: false
          - configMapName: inkproof-settings
            configMapNameParameter:
              runtimeValue:
                constant: inkproof-settings
            keyToEnv:
            - configMapKey: AWS_ENDPOINT_URL
              envVar: AWS_ENDPOINT_URL
            optional: true
          emptyDirMounts:
          - mountPath: /tmp
            volumeName: scratch
          fieldPathAsEnv:
          - fieldPath: metadata.name
            name: POD_NAME
          - fieldPath: metadata.namespace
            name: POD_NAMESPACE
          podMetadata:
            labels:
              app.kubernetes.io/component: pipeline
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            optional: true
            secretName: inkproof-s3
            secretNameParameter:
              runtimeValue:
                constant: inkproof-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            optional: false
            secretName: inkproof-mlflow-pipeline
            secretNameParameter:
              runtimeValue:
                constant: inkproof-mlflow-pipeline
          securityContext:
            runAsGroup: '10001'
            runAsNonRoot: true
            runAsUser: '10001'
