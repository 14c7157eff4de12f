export { getRecord as GET } from '@/lib/server/job-routes';
