export interface Framework {
  kind: string;
  specKey: string;
  /** In the order in which they are shown. */
  types: string[];
  container: string;
  restartPolicy: 'Never' | 'OnFailure';
  /** The default `cleanPodPolicy` up to v1.5. Since then it is None. */
  oldCleanPodPolicy: string;
}

export const FRAMEWORKS: Framework[] = [
  {
    kind: 'TFJob',
    specKey: 'tfReplicaSpecs',
    types: ['Chief', 'Master', 'PS', 'Worker', 'Evaluator'],
    container: 'tensorflow',
    restartPolicy: 'Never',
    oldCleanPodPolicy: 'Running',
  },
  {
    kind: 'PyTorchJob',
    specKey: 'pytorchReplicaSpecs',
    types: ['Master', 'Worker'],
    container: 'pytorch',
    restartPolicy: 'OnFailure',
    oldCleanPodPolicy: 'None',
  },
  {
    kind: 'XGBoostJob',
    specKey: 'xgbReplicaSpecs',
    types: ['Master', 'Worker'],
    container: 'xgboost',
    restartPolicy: 'Never',
    oldCleanPodPolicy: 'All',
  },
  {
    kind: 'PaddleJob',
    specKey: 'paddleReplicaSpecs',
    types: ['Master', 'Worker'],
    container: 'paddle',
    restartPolicy: 'OnFailure',
    oldCleanPodPolicy: 'None',
  },
  {
    kind: 'JAXJob',
    specKey: 'jaxReplicaSpecs',
    types: ['Worker'],
    container: 'jax',
    restartPolicy: 'Never',
    oldCleanPodPolicy: 'None',
  },
  {
    kind: 'MXJob',
    specKey: 'mxReplicaSpecs',
    types: ['Scheduler', 'Server', 'Worker', 'TunerTracker', 'TunerServer', 'Tuner'],
    container: 'mxnet',
    restartPolicy: 'Never',
    oldCleanPodPolicy: 'All',
  },
];
