import { route } from '@/lib/server/bridge';

export const GET = route('plan');
export const POST = route('act');
