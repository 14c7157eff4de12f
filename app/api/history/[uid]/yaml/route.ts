export { getYaml as GET } from '@/lib/server/job-routes';
