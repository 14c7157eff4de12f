import type { ReactNode } from 'react';
import { Loading } from '@/components/ui/states';

export default function Page(): ReactNode {
  return <Loading>Connecting…</Loading>;
}
