import { ESLint } from 'eslint';
import { expect, test } from 'vitest';

const eslint = new ESLint();

test.each([
  ['lib/judge/judge.ts', "import '../store/board';", 'import/no-restricted-paths'],
  ['lib/sources/cluster/list.ts', "import '@/lib/model/time';", 'import/no-restricted-paths'],
  ['lib/errors.ts', "import './jobs/time';", 'import/no-restricted-paths'],
  ['lib/sandbox/index.ts', "import '../jobs/judge';", 'import/no-restricted-paths'],
  ['lib/browser/api.ts', "import '@/components/ui/cx';", 'import/no-restricted-paths'],
  ['components/ui/cx.ts', "import '@/lib/server/settings';", 'import/no-restricted-paths'],
  ['lib/judge/judge.ts', "import 'node:fs';", 'import/no-nodejs-modules'],
  ['lib/judge/judge.ts', 'export const now = Date.now();', 'no-restricted-properties'],
  ['lib/server/replies.ts', "export { guard } from './guard';", 'import/no-cycle'],
])('in %s, ESLint refuses %s', { timeout: 180_000 }, async (filePath, code, rule) => {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  expect(messages.map(({ ruleId }) => ruleId)).toContain(rule);
});
