import { numberOf } from '../numbers';
import type { Program } from '../program';

export const xgboost: Program = {
  name: 'XGBoost and LightGBM',
  progress: [
    {
      pattern: /\[(?<step>\d+)\]\s{1,8}\w{1,40}(?:-|'s )(?<metric>[\w@.-]{1,40}): ?(?<value>-?(?:nan|inf|[\d.]+(?:e-?\d+)?))/,
      read: ({ step, metric = '', value }) => ({
        of: 'training',
        step: numberOf(step),
        loss: /loss|rmse|mae/.test(metric) ? numberOf(value) : undefined,
      }),
      examples: [
        ['[14:04:22] [340]\ttrain-logloss:0.08112\tvalid-logloss:0.08680', { of: 'training', step: 340, loss: 0.08112 }],
        ["[600]\tvalid_0's binary_logloss: 1.7907", { of: 'training', step: 600, loss: 1.7907 }],
        ['[0]\tvalidation_0-auc:0.91', { of: 'training', step: 0 }],
      ],
    },
  ],
};
