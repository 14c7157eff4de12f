import { Fragment, type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { Modal, ModalBody, ModalFooter } from '@/components/ui/Modal';
import { Callout, ErrorState, Loading } from '@/components/ui/states';
import { ACTIONS, type ActionName, type Plan } from '@/lib/api/actions';
import { splitId } from '@/lib/api/paths';
import { plural, whoseJob } from '@/lib/util/format';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { useSession } from '@/lib/browser/session';
import { showJob } from '@/lib/browser/view';
import { Choice } from './Choice';
import { Confirm, MainButton } from './Confirm';
import { PlanView } from './PlanView';
import { ResultView } from './ResultView';
import { Setback } from './Setback';
import { useAction, type PlanRequest } from './useAction';
import { useSlow } from './useSlow';
import { describeOverride, displayName } from './wording';

interface Props {
  id: string;
  action: ActionName;
  override: boolean;
  rows: JobsById | undefined;
  onClose(): void;
}

function Review({ plan, children }: { plan: Plan; children: ReactNode }): ReactNode {
  if (!plan.offered) {
    return (
      <>
        <Callout tone="info">
          <b className="font-semibold">{ACTIONS[plan.action].label} does not apply.</b> {plan.reason}
        </Callout>
        {plan.avoidNode && children}
      </>
    );
  }
  return (
    <>
      {plan.denied && (
        <Callout tone="warn" icon="lock">
          <b className="font-semibold">You cannot run this here.</b> {plan.denied}
        </Callout>
      )}
      {plan.override && (
        <Callout tone="danger">
          <b className="font-semibold">This is an override.</b> {describeOverride(plan)}
        </Callout>
      )}
      {children}
      <PlanView plan={plan} />
    </>
  );
}

interface ChoiceProps {
  plan: Plan;
  disabled?: boolean;
  onPlan(request: PlanRequest): void;
}

/** Complete can include its Clean Up. */
function CleanUpChoices({ plan, disabled, onPlan }: ChoiceProps): ReactNode {
  const isCombined = plan.action === 'completeAndCleanUp';
  const hasPodsLeft = plan.podsRemovedByOperator.length > 0 || plan.podsKeptByPolicy;
  if (!isCombined && (plan.action !== 'complete' || !plan.offered || plan.override || !hasPodsLeft)) return null;
  return (
    <div>
      <Choice
        checked={isCombined}
        disabled={disabled}
        // Where the policy deletes nothing, only an override cleans up.
        onChange={(on) =>
          onPlan({ action: on ? 'completeAndCleanUp' : 'complete', override: on && plan.podsRemovedByOperator.length === 0 })
        }
      >
        Clean up too, once the job says that it has finished
      </Choice>
      {isCombined && (plan.override || plan.podsKeptByPolicy) && (
        <Choice checked={plan.override} disabled={disabled} onChange={(override) => onPlan({ action: plan.action, override })}>
          Also delete the running pods that its policy keeps
        </Choice>
      )}
    </div>
  );
}

function NodeChoice({ plan, disabled, onPlan }: ChoiceProps): ReactNode {
  const node = plan.avoidNode ?? plan.blamedNode;
  if (plan.action !== 'runAgain' || !node) return null;
  return (
    <Choice
      checked={plan.avoidNode !== undefined}
      disabled={disabled}
      onChange={(on) => onPlan({ action: plan.action, override: false, avoidNode: on ? node : undefined })}
    >
      Keep the copy off node <b className="font-semibold wrap-anywhere">{node}</b>
    </Choice>
  );
}

function NextStep({ plan }: { plan: Plan }): ReactNode {
  return (
    <Callout tone="info">
      <b className="font-semibold">{plan.offered ? 'Clean Up can follow.' : 'Clean Up would need an override.'}</b>{' '}
      {plan.offered && plan.pods.length > 0
        ? `It removes ${plural(plan.pods.length, 'pod')} and frees ${plural(plan.gpusFreed, 'GPU')}.`
        : plan.reason}
    </Callout>
  );
}

export function ActionDialog({ id, action, override, rows, onClose }: Props): ReactNode {
  const { request, stage, plan, confirm } = useAction(id, { action, override });
  // The row may disappear while the dialog is still open.
  const [kind] = useState(rows?.get(id)?.kindLabel ?? 'Job');
  const session = useSession();
  const onlyCluster = session?.connected ? undefined : session?.cluster;
  const { cluster, id: local } = splitId(id);
  const reviewed = stage.name === 'review' ? stage : undefined;
  const isSlow = useSlow(reviewed?.running ?? false);
  const next = stage.name === 'result' ? stage.result.next : undefined;
  const created = stage.name === 'result' ? stage.result.created : undefined;

  return (
    <Modal
      title={`${ACTIONS[request.action].label} ${displayName(local)}`}
      subtitle={
        <>
          {kind} on <b className="font-semibold text-ink">{reviewed?.plan.cluster ?? cluster ?? onlyCluster}</b>
          {reviewed && whoseJob(reviewed.plan) && `, owned by ${whoseJob(reviewed.plan)}`}
        </>
      }
      busy={reviewed?.running && !isSlow}
      onClose={onClose}
    >
      {/* A new plan starts from the top, where it says that it is new. */}
      <Fragment key={`${stage.name} ${reviewed?.plan.id}`}>
        {reviewed?.setback && (
          <div className="px-5 pt-4">
            <Setback reply={reviewed.setback} mayHaveRun={reviewed.mayHaveRun ?? false} />
          </div>
        )}
        <ModalBody>
          {stage.name === 'planning' && <Loading>Making the plan…</Loading>}
          {stage.name === 'no-plan' && (
            <ErrorState title="No plan could be made" error={stage.error} onRetry={() => plan(request)} />
          )}
          {reviewed && (
            <Review plan={reviewed.plan}>
              <CleanUpChoices plan={reviewed.plan} disabled={reviewed.running} onPlan={plan} />
              <NodeChoice plan={reviewed.plan} disabled={reviewed.running} onPlan={plan} />
            </Review>
          )}
          {stage.name === 'result' && <ResultView result={stage.result} />}
          {next && <NextStep plan={next} />}
        </ModalBody>
        {reviewed?.plan.offered ? (
          <Confirm
            plan={reviewed.plan}
            rows={rows}
            running={reviewed.running ?? false}
            isSlow={isSlow}
            mayHaveRun={reviewed.mayHaveRun ?? false}
            onConfirm={confirm}
            onCancel={onClose}
          />
        ) : (
          <ModalFooter>
            {reviewed?.plan.overridable && (
              <Button size="lg" className="mr-auto" onClick={() => plan({ ...request, override: true })}>
                Plan an override…
              </Button>
            )}
            <Button size="lg" onClick={onClose}>
              Close
            </Button>
            {stage.name === 'result' && stage.result.outcome !== 'done' && !next && !created && (
              <MainButton onClick={() => plan(request)}>Plan again</MainButton>
            )}
            {created && (
              <MainButton
                onClick={() => {
                  onClose();
                  showJob(created);
                }}
              >
                Open the copy
              </MainButton>
            )}
            {next && (
              <MainButton
                variant={next.offered ? 'primary' : 'default'}
                onClick={() => plan({ action: next.action, override: !next.offered || next.override })}
              >
                {next.offered ? 'Review Clean Up…' : 'Plan an override…'}
              </MainButton>
            )}
          </ModalFooter>
        )}
      </Fragment>
    </Modal>
  );
}
