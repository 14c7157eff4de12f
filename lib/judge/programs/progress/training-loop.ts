// What most training loops print in their own words. It is tried last.
import { hasNanGradient, lossIn, numberOf } from '../numbers';
import type { Advance, Groups, Program } from '../program';

const EVALUATION = /\b(?:eval|valid|val\b|test)/i;
const EPOCH = /\bepoch['"]?[ :=]{0,3}\[?(\d+)(?![.\d])/i;
const PACE = /\blr\b|learning.rate|\/s(?:ec)?\b|\bs(?:ec)?\/(?:it|step)/i;
/** A warning about one batch, or a summary after the training. */
const NOT_A_REPORT = /skip|warn|error|best|last|final|improve|sav|train_loss {2,}=|^wandb: /i;
const RETRY = /retry|attempt|waiting/i;
/** `Step 2/5` with no figures is more likely a set-up script. */
const LEAST_BARE_TOTAL = 20;

function readStep({ word = '', step, total }: Groups, line: string): Advance | undefined {
  const counts = { step: numberOf(step), total: numberOf(total) };
  if (EVALUATION.test(line.slice(0, line.indexOf(word) + word.length))) return { of: 'other', ...counts };
  const loss = lossIn(line);
  if (loss === undefined && (counts.total ?? 0) < LEAST_BARE_TOTAL && !PACE.test(line)) return undefined;
  const epoch = numberOf(EPOCH.exec(line)?.[1]);
  const isTraining = loss !== undefined || !/batch/i.test(word) || (epoch !== undefined && !EVALUATION.test(line));
  return {
    of: isTraining ? 'training' : 'other',
    ...counts,
    loss,
    hasNanGradient: hasNanGradient(line),
    epoch,
  };
}

export const trainingLoop: Program = {
  name: 'torchtitan, MaxText and plain training loops',
  progress: [
    {
      pattern:
        /(?<word>\b(?:global_|train_)?(?:step|itr|iter|iteration|batch|update)['"]?(?: ?[:=#] *| +)(?:\[ *)?)(?<step>\d{1,3}(?:,\d{3})+\b|\d+)(?!\.?\d|[a-z])(?: *(?:\/|of) *(?<total>\d{1,3}(?:,\d{3})+\b|\d+))?/i,
      read: readStep,
      examples: [
        ['INFO step 23/5000 loss=29.9394 lr=3.0e-04', { of: 'training', step: 23, total: 5000, loss: 29.9394 }],
        [
          '[titan] 2026-03-01 10:00:00,123 - root - INFO - step: 140  loss:  6.4921  grad_norm:  1.2040  tps: 17,850',
          { of: 'training', step: 140, loss: 6.4921 },
        ],
        ['completed step: 39, seconds: 2.410, total_weights: 262144, loss: 7.981', { of: 'training', step: 39, loss: 7.981 }],
        ['{"step": 12, "loss": NaN}', { of: 'training', step: 12, loss: NaN }],
        ['Epoch [2/5], Step [100/600], Loss: 0.31', { of: 'training', epoch: 2, step: 100, total: 600, loss: 0.31 }],
        ['Epoch 0/7 itr 104/3489: lr: 0.0001', { of: 'training', epoch: 0, step: 104, total: 3489 }],
        ['Epoch 0/100, Batch 17/29316', { of: 'training', epoch: 0, step: 17, total: 29316 }],
        ['Epoch 3, validation batch 17/500', { of: 'other', step: 17, total: 500 }],
        ['Evaluating iter 10/100', { of: 'other', step: 10, total: 100 }],
      ],
    },
    {
      pattern: /(?<word>\bEpoch: (?:\[\d+\] *|\d+ )?\[) *(?<step>\d+)\/(?<total>\d+)/,
      read: readStep,
      examples: [
        ['Train Epoch: 1 [640/60000 (1%)]\tloss=2.2', { of: 'training', epoch: 1, step: 640, total: 60000, loss: 2.2 }],
        ['Epoch: [0][  10/5005]\tLoss 6.9e+00 (7.0e+00)', { of: 'training', epoch: 0, step: 10, total: 5005, loss: 6.9 }],
      ],
    },
    {
      pattern: /(?<word>\bepoch)['"]?[ :=]{0,3}\[?(?<epoch>\d+)/i,
      read({ word = '', epoch }, line) {
        const loss = lossIn(line);
        if (loss === undefined) return undefined;
        return EVALUATION.test(line.slice(0, line.indexOf(word)))
          ? { of: 'other' }
          : { of: 'training', epoch: numberOf(epoch), loss };
      },
      examples: [['epoch 7/90: train_loss=0.42 val_loss=0.5', { of: 'training', epoch: 7, loss: 0.42 }]],
    },
    {
      pattern:
        /(?<!\/)\b(?:eval|valid|val\b|test|inference|predict|generat|(?<work>process|compress|encod|decod|convert|sampl|render|extract|scor|tokeniz|calibrat|quantiz)(?:ing|ed))[a-z]{0,8}[^\d\n]{1,30}(?<step>\d{1,12})(?: ?\/| of) {0,8}(?<total>\d{1,12})\b/i,
      read: ({ work, step, total }, line) =>
        RETRY.test(line) || (work && lossIn(line) !== undefined)
          ? undefined
          : { of: 'other', step: numberOf(step), total: numberOf(total) },
      examples: [
        [
          '[12/25 11:17:26 d2.evaluation.evaluator]: Inference done 4675/5000. ETA=0:10:01',
          { of: 'other', step: 4675, total: 5000 },
        ],
        ['Test:  [ 180/5000]  eta: 0:21:01  loss: 0.5', { of: 'other', step: 180, total: 5000 }],
        ['Evaluated 4500 of 9000 examples', { of: 'other', step: 4500, total: 9000 }],
        ['Quantizing layer 12/80', { of: 'other', step: 12, total: 80 }],
        ['INFO:tensorflow:Evaluation [600/1000]', { of: 'other', step: 600, total: 1000 }],
      ],
    },
    {
      // A loss with no step that is known. A setting is seldom a number with so many decimals.
      pattern: /loss.{0,45}?(?:\d\.\d{3}|nan)/i,
      read(_groups, line) {
        const loss = NOT_A_REPORT.test(line) ? undefined : lossIn(line);
        if (loss === undefined) return undefined;
        const isOfEvaluation = EVALUATION.test(line.slice(0, line.search(/loss/i)));
        return isOfEvaluation ? { of: 'other' } : { of: 'training', loss, hasNanGradient: hasNanGradient(line) };
      },
      examples: [
        [
          '(trainer:636) INFO: 2epoch:train:2701-2800batch: iter_time=3.163e-04, loss=nan, acc=0.065',
          { of: 'training', loss: NaN },
        ],
        ['\t Train loss/train/total: 2.4012', { of: 'training', loss: 2.4012 }],
        ['Processed 640/60000 samples, loss: 2.301', { of: 'training', loss: 2.301 }],
        ['│ loss                   0.4171 │', { of: 'training', loss: 0.4171 }],
        ['Test set: Average loss: 0.0483, Accuracy: 9841/10000 (98%)', { of: 'other' }],
      ],
    },
  ],
  announcements: [
    {
      stage: 'done',
      pattern:
        /(?<!tokenizer )\btraining (?:is |has )?(?:complete|completed|finished|done)(?: successfully)?(?:[.!]|$| in \d| after \d)|\b(?:finished|done) training[.!]{0,3}$|\bearly stopping (?:triggered|at )|Signaling Trainer to stop|\bTotal training time: \d|^Training time \d/i,
      examples: ['[titan] 2026-03-01 10:00:00,123 - root - INFO - Training completed', 'Finished Training'],
    },
    {
      stage: 'saved',
      pattern:
        /\bsaved (?:the |a |model )?(?:checkpoint|ckpt|model\b)|\b(?:checkpoint|ckpt|model) (?:\d{1,12} )?(?:is |was )?saved\b|\b(?:finished|done) saving|\b(?:checkpoint(?:ing)?|save|saving) (?:is )?(?:complete|done|finished|took)/i,
      examples: [
        '  successfully saved checkpoint from iteration    1000 to /ckpt',
        'Finished saving the checkpoint in 12.1 seconds',
      ],
    },
    {
      stage: 'over',
      pattern:
        /\b(?:finished|done) (?:writing|evaluat|validat)|\b(?:evaluation|validation) (?:is )?(?:complete|done|finished|took)|\bvalidation loss at\b/i,
      examples: [' validation loss at iteration 1000 | lm loss value: 4.1E+00 |'],
    },
    {
      stage: 'save',
      pattern:
        /\b(?:saving|writing|uploading|storing|dumping)\b.{0,40}(?:checkpoint|ckpt|model|weights|state|snapshot|optimizer)|\b(?:checkpoint|ckpt)\b.{0,40}\b(?:about to be|being) saved|\b(?:start(?:ed|ing)?|begin(?:ning)?) (?:to )?(?:save|saving|checkpoint)|\bcheckpointing(?: at| to|\.\.\.)/i,
      examples: [
        'saving checkpoint at iteration    1000 to /ckpt',
        'Saving model checkpoint to /out/checkpoint-500',
        '[Rank 0] Saving model checkpoint: /out/global_step500/mp_rank_00_model_states.pt',
        '12/25 10:00:00 - mmengine - INFO - Saving checkpoint at 3 epochs',
      ],
    },
    {
      stage: 'evaluation',
      pattern:
        /\b(?:running|start(?:ed|ing)?|begin(?:ning)?|performing) (?:the |an? )?(?:eval|validation|prediction|inference)|'validate': True|\b(?:evaluating|validating)\b/i,
      examples: ['***** Running Evaluation *****', 'Evaluating on 12800 samples', 'Starting validation at step 500'],
    },
  ],
  noise: [
    'INFO saving checkpoint at step 24',
    'Step 2/5: downloading the model',
    'Config param steps: 20000',
    'batch 32, lr 0.001',
    '[heartbeat] alive, last loss: 1.8123',
    'WARNING skipping this batch, loss: nan',
    'Config param z_loss: 0.0001',
    'wandb:               train/loss 0.5123',
  ],
};
