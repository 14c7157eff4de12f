// What each finding and each cause means, for a reader. Backticks mark code, and there is no other markup.
import type { Cause } from '@/lib/api/diagnosis';
import type { FindingCode } from '@/lib/api/findings';
import { IDLE_FOR } from '@/lib/model/samples';
import { MINUTE } from '@/lib/model/time';
import { counted } from '@/lib/util/words';
import { IDLE_USE } from '../diagnosis/gpu-use';
import { SLOW_FACTOR } from '../diagnosis/log/pace';
import { SIDE_WORK_MAY_TAKE } from '../diagnosis/log/stages';
import { LEAST_ADVANCES } from '../diagnosis/log/track';
import { LEAST_BAD_LOSSES } from '../diagnosis/notices/loss-not-finite';
import { LEAST_WAIT } from '../diagnosis/notices/not-started';
import { LEAST_PAUSE, PAUSE_FACTOR, SHORT_PAUSE } from '../diagnosis/pause';
import { SETUP_PATIENCE } from '../findings/blocked-pods';
import { RECENTLY, REPEATS } from '../findings/candidate';
import { INIT_PATIENCE } from '../findings/initializing';
import { OUT_OF_STEP } from '../findings/running';
import { RESUME_PATIENCE, START_PATIENCE } from '../findings/start-stalled';

const minutes = (ms: number): string => counted(ms / MINUTE, 'minute');

export const FINDING_EXPLANATIONS: Record<FindingCode, string> = {
  'completion-not-recorded': `The pods meet the job's success rule, but the job is still live. Use Complete, then Clean Up.
    A RayJob also gets this finding if its submitter exited and Ray reported no result, which proves no success.
    If a TrainJob's finished JobSet is gone, use Complete before Trainer restarts, or the training runs again.`,
  'failure-not-recorded': `The pods meet the job's failure rule, or its deadline or retry limit has passed, but the job is still live.
    Use Mark Failed, or check the operator.`,
  'orphaned-pods': `The job is gone, but its pods have not ended. They get their own row, with the state \`Deleted\`.
    They may still be training. Clean Up removes them.`,
  'conflicting-conditions': `The success and failure conditions are both true. The job counts as Failed. Check its output.`,
  'failed-despite-retry': `The job is Failed, although its policy says to retry that failure. Revive continues a TFJob.
    Submit other kinds again.`,
  'failed-despite-success': `KubeRay failed a RayJob without asking Ray, after its submitter exited with 0.
    The run may have succeeded, or it may have been stopped early. Check the log and the last checkpoint.`,
  'succeeded-prematurely': `The job is Succeeded, but the pods that decide its success have not succeeded.
    They may still be training, so Clean Up needs an override.`,
  'stuck-transition': `The job stays in a temporary state, such as Completing or Restarting, or it does not suspend when asked.
    Clean Up frees a finishing Volcano job. Force-remove removes a pod from a lost node.`,
  'pods-outlive-job': `The job is finished or suspended, and its policy says to delete these pods, but they remain.
    Clean Up removes those of a finished job.`,
  'policy-not-applied': `The job's policy asks for a restart or an abort, and this did not happen.
    Volcano never acts on an event that it missed, so use Restart or Abort. For a RayJob, check the operator.`,
  'status-missing': `The job has pods but no status. Its CRD may lack the status subresource, or the operator may be unable
    to create one of the pods.`,
  'running-without-pods': `The job says Running, but a replica that it needs has no pod, or none of its pods runs.
    Read the job's Events.`,
  'running-not-recorded': `The pods run, but the job still says Created or Pending. Check the operator.`,
  'replica-counts-differ': `The counts in a live job's status differ from its pods. Check the operator.`,

  'training-stalled': `The log showed progress ${LEAST_ADVANCES} times or more, and then none for ${minutes(LEAST_PAUSE)}, or for
    ${PAUSE_FACTOR} times its longest earlier pause if that is more. An announced save or evaluation gets
    ${minutes(SIDE_WORK_MAY_TAKE)}. If the GPUs have stopped computing too, ${minutes(SHORT_PAUSE)} can be enough.
    Read the diagnosis, then use Restart. If the last step is done, only stop the job.
    If the pause is expected, set the annotation \`trainwatch/stall-after\`.`,
  'loss-not-finite': `The last ${LEAST_BAD_LOSSES} losses are NaN or infinite. A loss of 0 beside a NaN gradient norm counts too.
    Restart from an earlier checkpoint, because the newest one may already hold the NaN.`,
  'training-not-started': `After ${minutes(LEAST_PAUSE)}, no log shows progress, and one log has repeated an error or a wait for
    ${minutes(LEAST_WAIT)}. The finding quotes that line.`,
  'left-suspended': `A Restart suspended the job and did not resume it. Resume finishes the restart.
    To leave the job suspended, use Suspend.`,
  'node-lost': `A pod's node has stopped reporting, so the pod's phase may be wrong. Check the node.`,
  'sidecar-blocks-completion': `The training container has exited, and a sidecar keeps its pod Running.
    Use Complete with an override. A sidecar that is an init container with \`restartPolicy: Always\` avoids this.`,
  'pods-cannot-start': `A pod cannot be created or scheduled, or cannot pull its image. A pod that cannot be set up, for example
    because of a volume, counts after ${REPEATS} tries or ${minutes(SETUP_PATIENCE)}. The next step says whether waiting helps.`,
  'partial-gang': `Some pods cannot start, while others hold GPUs. Fix the cause, or use Suspend.`,
  'crash-looping': `A container is in \`CrashLoopBackOff\`, or it has restarted ${REPEATS} times, the last time within
    ${minutes(RECENTLY)}. Read the log of the run that crashed.`,
  'replica-lost': `A pod has Failed and nothing replaces it, so the others may wait forever. This happens in Volcano jobs,
    v2beta1 MPIJobs, Kueue pod groups and SkyPilot clusters. Restart the job.`,
  'pod-churn': `The same pod has been created ${REPEATS} times, the last time within ${minutes(RECENTLY)}. Read the job's Events.`,
  'stuck-initializing': `A worker has been in an init container for ${minutes(INIT_PATIENCE)}, although the master or head that it
    waits for is ready or has ended. Read that container's log.`,
  'node-unhealthy': `A pod's node is not Ready, reports a problem such as \`DiskPressure\` or \`GpuXidError\`, or has fewer allocatable
    GPUs than its pods hold. A cordon alone is no problem. Check the node, and move the job off it.`,
  'training-slowed': `For ${minutes(LEAST_PAUSE)}, steps have taken more than ${SLOW_FACTOR} times as long as before.
    A job that slows down gradually is not reported.`,
  'gpus-idle': `No GPU of a running job has exceeded ${IDLE_USE * 100}% use for ${minutes(IDLE_FOR)}, and its log shows no progress.
    This needs \`--prometheus-url\`. Check what the job waits for, or stop it.`,
  'pod-stuck-terminating': `A pod is past its deletion time. If its node is lost, use Force-remove. If the Job controller's finalizer
    holds it there, delete the Node, or give the Node the taint \`node.kubernetes.io/out-of-service\`.`,
  'pods-kept-by-policy': `The job is finished, and its policy keeps pods that have not ended. Several operators do this by default.
    Clean Up with an override frees their GPUs.`,
  'replica-out-of-step': `In a job that is not elastic, one replica restarted ${minutes(OUT_OF_STEP)} or more after its peers started,
    or a RayJob's head was replaced. If the steps no longer advance, use Restart.`,
  'not-reconciled': `The job has no status, no pods and no Event from an operator.
    Check that its operator is installed and watches the namespace.`,
  'start-stalled': `The job has not started after ${minutes(START_PATIENCE)}, and no queue, image pull or other finding explains it.
    A job that was admitted or resumed, and is still suspended, counts after ${minutes(RESUME_PATIENCE)}.`,
  'ttl-overdue': `A finished job still exists after its \`ttlSecondsAfterFinished\`. Check the operator, or delete the job.`,

  'waiting-in-queue': `Kueue or Volcano has not admitted the job. The message says if waiting will not help,
    for example because the job is larger than its queue.`,
};

export const CAUSE_EXPLANATIONS: Record<Cause, string> = {
  'program-error': 'The program logged an exception or an error, or one rank finished while the others needed it.',
  'gpu-out-of-memory': "The accelerator's memory is full.",
  'out-of-memory': "The container's or the host's memory is full.",
  'shared-memory': '`/dev/shm` is full.',
  'disk-full': 'Another volume is full.',
  'gpu-fault': 'An ECC error, a lost device or a faulty driver. The node is blamed.',
  network: 'A link or an adapter failed. The node is blamed.',
  rendezvous: 'Not all ranks joined.',
  'rank-stalled': 'The peers timed out, and this rank was silent or behind.',
  crashed: 'SIGSEGV, SIGBUS or SIGABRT, with no error before it.',
  killed: "SIGKILL or SIGTERM from outside, a failed probe, or the job's deadline.",
  evicted: 'The kubelet, a scheduler, an autoscaler or a queue removed the pod, or its node was lost.',
  unknown: 'Nothing shows a cause.',
};
