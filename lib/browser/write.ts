import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';
import { useId } from 'react';
import { WRITE_OPTIONS } from './actions';

export type Write<Result, Given> = UseMutationResult<Result, Error, Given> & {
  /** Does nothing while a write is under way. `isPending` comes too late for a double click. */
  start(given: Given): void;
};

export function useWrite<Result, Given = void>(mutationFn: (given: Given) => Promise<Result>): Write<Result, Given> {
  const client = useQueryClient();
  const mutationKey = [useId()];
  const mutation = useMutation({ ...WRITE_OPTIONS, mutationKey, mutationFn });
  return {
    ...mutation,
    start: (given) => {
      if (client.isMutating({ mutationKey }) === 0) mutation.mutate(given);
    },
  };
}
