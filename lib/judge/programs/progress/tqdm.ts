import { lossIn, numberOf, secondsOf } from '../numbers';
import type { Advance, Program } from '../program';

const TRAINING = /epoch|train|step|iter|fine.?tun/i;
const BESIDE_TRAINING = /valid|\bval\b|eval|test|sanity|predict|load|split|token|map|pack|process|warm|compil|sav/i;

/** The epoch, the memory and the first of its losses, with no names. */
const ULTRALYTICS = /^ {0,12}(?<epoch>\d{1,6})\/\d{1,6} {1,12}[\d.]{1,8}G {1,12}(?<loss>nan|[\d.]{1,12}) /;
const TORCHTUNE = /^(?<epoch>\d{1,6})\|\d{1,12}\|Loss: /;

function subjectOf(label: string, loss: number | undefined): Advance['of'] {
  if (BESIDE_TRAINING.test(label)) return 'other';
  if (TRAINING.test(label) || loss !== undefined) return 'training';
  return label.trim() === '' ? 'unnamed' : 'other';
}

export const tqdm: Program = {
  name: 'tqdm, as Hugging Face Trainer and Lightning use it',
  progress: [
    {
      pattern:
        /\|[^|]{0,300}\| *(?<step>\d+)\/(?<total>\d+|\?) \[(?<elapsed>\d[\d:]{3,10})<(?:(?<left>\d[\d:]{3,10})|\?)(?<figures>[^\]]{0,500})\]/,
      read({ step, total, elapsed, left, figures = '' }, line) {
        const label = line.slice(0, line.search(/\d{1,3}%\||\|[^|]{0,300}\| *\d+\/[\d?]/));
        const columns = (ULTRALYTICS.exec(label) ?? TORCHTUNE.exec(label))?.groups;
        const loss = lossIn(figures) ?? lossIn(label) ?? numberOf(columns?.loss);
        const epoch = numberOf(/epoch:? ?\[?(\d+)/i.exec(label)?.[1] ?? columns?.epoch);
        const numbers = {
          step: numberOf(step),
          total: numberOf(total),
          elapsed: secondsOf(elapsed),
          secondsLeft: secondsOf(left),
        };
        return {
          of: subjectOf(label, loss),
          ...numbers,
          epoch,
          loss,
          drawnBy: figures.includes('v_num=') ? 'lightning' : undefined,
        };
      },
      examples: [
        [
          '     30/100      7.21G      1.204      0.911      1.002        121        640:  50%|█████     | 20/40 [00:40<00:40,  2.00s/it]',
          { of: 'training', epoch: 30, step: 20, total: 40, elapsed: 40, secondsLeft: 40, loss: 1.204 },
        ],
        [
          '2|417|Loss: 0.8125:   4%|▍         | 17/400 [00:51<19:09,  3.00s/it]',
          { of: 'training', epoch: 2, step: 17, total: 400, elapsed: 51, secondsLeft: 1149, loss: 0.8125 },
        ],
        [
          ' 12%|█▏        | 417/3600 [18:50<2:23:45,  2.71s/it]',
          { of: 'unnamed', step: 417, total: 3600, elapsed: 1130, secondsLeft: 8625 },
        ],
        [
          'Epoch 3:  40%|████      | 48/120 [00:59<01:29,  0.81it/s, v_num=3, val_loss=nan, train_loss=0.912]',
          { of: 'training', epoch: 3, step: 48, total: 120, elapsed: 59, secondsLeft: 89, loss: 0.912, drawnBy: 'lightning' },
        ],
        [
          'Validation DataLoader 0:  25%|██▌       | 1/4 [00:00<00:01,  1.67it/s]',
          { of: 'other', step: 1, total: 4, elapsed: 0, secondsLeft: 1 },
        ],
      ],
    },
    {
      // A bar of bytes, or one with no total.
      pattern:
        /(?:\| *|^|: )(?<step>\d[\d.]{0,12})(?:[kMGT]?\/[\d.]{1,12}[kMGT]?|it| examples) \[(?:(?<elapsed>\d[\d:]{3,10})[<,])?[^\]]{0,500}\]/,
      read: ({ step, elapsed }) => ({ of: 'other', step: numberOf(step), elapsed: secondsOf(elapsed) ?? 0 }),
      examples: [
        ['model.safetensors:  24%|██▍       | 1.20G/4.98G [00:12<00:38, 99.1MB/s]', { of: 'other', step: 1.2, elapsed: 12 }],
        ['123it [01:10,  1.75it/s]', { of: 'other', step: 123, elapsed: 70 }],
      ],
    },
  ],
  noise: ['Loading checkpoint shards:  75%|███████▌  | 3/4 [00:06<00:02,  2.10s/it]'],
};
