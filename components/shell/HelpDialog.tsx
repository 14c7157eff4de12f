import type { ReactNode } from 'react';
import { TABS } from '@/components/job/tabs';
import { Icon } from '@/components/ui/Icon';
import { Kbd } from '@/components/ui/Kbd';
import { PHASE_LOOKS, SEVERITY_LOOKS } from '@/components/ui/marks';
import { Modal, ModalBody, Section } from '@/components/ui/Modal';
import { SearchHelp } from './SearchHelp';

type Key = [keys: string[], does: string];

const KEYS: Record<string, Key[]> = {
  'Find a job': [
    [['/'], 'Search'],
    [['f'], 'Only what needs attention'],
    [['q'], 'Capacity and queues'],
    [['j', 'k'], 'Next, previous job'],
    [['Home', 'End'], 'First, last job'],
    [['Enter'], 'Open the job'],
    [['Esc'], 'Close, deselect, clear filters'],
  ],
  Act: [
    [['a'], 'The action that applies'],
    [['c'], 'Complete'],
    [['d'], 'Clean Up'],
    [['s'], 'Suspend'],
    [['x'], 'Select the job'],
    [['*'], 'Select all that match'],
    [['Ctrl', 'Enter'], 'Confirm the plan that is shown'],
  ],
  'In a job': [...TABS.map(({ key, label }): Key => [[key], label]), [['n'], 'Next pod that differs, in Replicas']],
};

const SEVERITY_MEANINGS = {
  disagreement: 'Status is wrong: its pods or policy contradict it',
  notice: 'Needs attention',
  error: 'Not judged, so not known to be healthy',
} as const;

export function HelpDialog({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Modal
      title="Keys and marks"
      subtitle="An action key only shows a plan. With jobs selected and none open, c, d and s plan for all of them."
      onClose={onClose}
    >
      <ModalBody>
        {/* A phone has no keys, so there the marks come first. */}
        <div className="grid gap-x-10 gap-y-5 max-sm:*:last:order-first sm:grid-cols-2">
          {Object.entries(KEYS).map(([title, rows]) => (
            <Section key={title} title={title}>
              <dl>
                {rows.map(([keys, does]) => (
                  <div key={does} className="flex items-center justify-between py-0.5">
                    <dt>{does}</dt>
                    <dd className="flex gap-1">
                      {keys.map((key) => (
                        <Kbd key={key}>{key}</Kbd>
                      ))}
                    </dd>
                  </div>
                ))}
              </dl>
            </Section>
          ))}
          <Section title="Marks">
            <ul>
              {(['disagreement', 'notice', 'error'] as const).map((severity) => (
                <li key={severity} className="flex items-center gap-2 py-0.5">
                  <Icon name={SEVERITY_LOOKS[severity].icon} className={SEVERITY_LOOKS[severity].tone} />
                  {SEVERITY_MEANINGS[severity]}
                </li>
              ))}
              <li className="flex items-center gap-2 py-0.5">
                <Icon name={SEVERITY_LOOKS.notice.icon} className="text-danger" />
                In red: hung, wasting GPUs, or failed within a day
              </li>
            </ul>
            <ul aria-label="Pods" className="mt-2 grid grid-cols-2">
              {Object.entries(PHASE_LOOKS).map(([phase, { icon, tone }]) => (
                <li key={phase} className="flex items-center gap-2 py-0.5">
                  <Icon name={icon} className={tone} />
                  {phase}
                </li>
              ))}
            </ul>
          </Section>
        </div>
        <SearchHelp />
        <p className="border-t pt-3">
          The list is ordered by what a job costs now, the most wasted GPUs first.{' '}
          <a href="findings.html" target="_blank" rel="noreferrer" className="link">
            What each finding means
          </a>
        </p>
      </ModalBody>
    </Modal>
  );
}
