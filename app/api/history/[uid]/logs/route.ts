export { getLogs as GET } from '@/lib/server/job-routes';
