import { describe, expect, it } from 'vitest';
import { OUT_OF_MEMORY, workers } from '@/lib/sources/logs/pods.fixture';
import { at, finding, job, ms } from '../jobs.fixture';
import { eventLanes, jobLane, podLanes } from './lanes';

const condition = (type, clock, status = 'True') => ({ type, status, since: at(clock) });
const bars = (lane) => lane.bars.map(({ label, from }) => [label, new Date(from).toISOString().slice(11, 19)].join(' '));

describe('jobLane', () => {
  it.each([
    [
      'a running job',
      { conditions: [condition('Created', '10:00:00'), condition('Running', '10:00:10')] },
      ['Created 10:00:00', 'Running 10:00:10'],
    ],
    [
      'a failed job, whose Running condition no longer says when it began',
      {
        state: 'Failed',
        conditions: [
          condition('Created', '10:00:00'),
          condition('Running', '10:30:00', 'False'),
          condition('Failed', '10:30:00'),
        ],
      },
      ['Created, then Running 10:00:00', 'Failed 10:30:00'],
    ],
    [
      'a restart, which wipes the Running condition',
      { state: 'Restarting', conditions: [condition('Created', '10:00:00'), condition('Restarting', '10:30:00')] },
      ['Created, then not recorded 10:00:00', 'Restarting 10:30:00'],
    ],
    [
      "Volcano's recorded phases",
      {
        phase: 'Completing',
        conditions: [
          { ...condition('Pending', '10:00:00', 'False'), isEarlierPhase: true },
          { ...condition('Running', '10:01:00', 'False'), isEarlierPhase: true },
          condition('Completing', '10:30:00'),
        ],
      },
      ['Pending 10:00:00', 'Running 10:01:00', 'Completing 10:30:00'],
    ],
    ['a job without a status', { state: 'Unknown' }, ['No status 10:00:00']],
    [
      'a phase without a history',
      { state: 'Finishing', phase: 'Completing', stateSince: at('10:30:00') },
      ['Not recorded 10:00:00', 'Completing 10:30:00'],
    ],
    [
      'orphans',
      { state: 'Deleted', createdAt: undefined, pods: workers(1), findings: [finding()] },
      ['Not recorded 10:00:00', 'Deleted 10:30:00'],
    ],
  ])('draws %s', (_, changes, expected) => {
    expect(bars(jobLane(job(changes)))).toEqual(expected);
  });
});

describe('podLanes', () => {
  it('marks where training ended beside a sidecar, and draws the present state only from then', () => {
    const [lane] = podLanes(job({ pods: workers(1, { 0: { reason: 'NotReady', exitCode: 0, endedAt: at('10:30:00') } }) }));
    expect(lane.bars.slice(1)).toMatchObject([
      { label: 'Ran' },
      { from: ms('10:30:00'), label: expect.stringContaining('NotReady') },
    ]);
    expect(lane.marks).toMatchObject([{ label: 'Training ended' }]);
  });

  it('folds a large type and keeps its odd one in sight', () => {
    const [odd, rest, ...more] = podLanes(job({ pods: workers(1024, { 137: OUT_OF_MEMORY }) }));
    expect(odd).toMatchObject({ label: 'worker-137', caption: 'Failed: OOMKilled, exit 137', marks: [{ at: ms('10:30:00') }] });
    expect([rest.label, bars(rest), more]).toEqual(['1,023 × Worker', ['Pending 10:00:00', 'Running 10:00:10'], []]);
  });

  it('stays short when every pod differs, and says how many it left out', () => {
    const lanes = podLanes(job({ pods: workers(100).map((pod) => ({ ...pod, exitCode: pod.index })) }));
    expect([lanes.length, lanes.at(-1).caption]).toEqual([5, '96 more pods: see Replicas']);
  });

  it('gives the replica at fault its own lane, marked where the trouble began', () => {
    const diagnosis = { pod: 'train-worker-70', certainty: 'likely', at: at('10:20:00'), message: 'It stopped answering.' };
    const [lane, ...others] = podLanes(job({ pods: workers(100), diagnosis }));
    expect(lane).toMatchObject({
      label: 'worker-70',
      flag: 'at fault',
      marks: [{ at: ms('10:20:00'), label: diagnosis.message }],
    });
    expect(others.map(({ label, flag }) => [label, flag])).toEqual([['99 × Worker', undefined]]);
  });

  it('shows a failure that only an Event tells of', () => {
    const firstFailure = { pod: 'train-evaluator-0', at: at('10:05:00'), exitCode: 137, log: 'gone' };
    expect(podLanes(job({ firstFailure }))).toMatchObject([
      { label: 'evaluator-0', caption: expect.stringContaining('Exit 137') },
    ]);
  });

  it('shows a stuck pod as terminating only from when it was due to go', () => {
    const pods = workers(1, { 0: { reason: 'Terminating', deletionAt: at('10:30:00') } });
    const [lane] = podLanes(job({ pods, findings: [finding({ code: 'pod-stuck-terminating', pods: ['train-worker-0'] })] }));
    expect(bars(lane)).toEqual(['Pending 10:00:00', 'Ran 10:00:10', 'Terminating 10:30:00']);
  });

  it('does not call hidden pods absent', () => {
    const lanes = podLanes(job({ replicas: [{ type: 'Worker', wanted: 2, phases: {} }], hidden: ['pods'] }));
    expect(lanes.map(({ caption }) => caption)).toEqual(['Hidden from you']);
  });
});

it('gives telling Events a lane each, oldest first, and routine ones one in all', () => {
  const event = (reason, clock) => ({ type: 'Normal', reason, message: `${reason}!`, lastAt: at(clock) });
  const events = [
    event('JobFailed', '10:09:00'),
    event('ExitedWithCode', '10:08:00'),
    event('Started', '10:01:00'),
    event('Pulled', '10:00:00'),
  ];
  expect(eventLanes(job({ events })).map(({ label, marks }) => [label, marks.length])).toEqual([
    ['ExitedWithCode', 1],
    ['JobFailed', 1],
    ['Other Events', 2],
  ]);
});
