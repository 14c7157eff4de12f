import type { JobDetail } from '@/lib/api/jobs';
import { useSession } from '@/lib/browser/session';

export function useLogAccess(job: JobDetail): 'allowed' | 'snapshot' | 'hidden' {
  const source = useSession()?.source;
  if (source === 'file' || source === 'recorded') return 'snapshot';
  return job.hidden.includes('pods/log') ? 'hidden' : 'allowed';
}
