export { ActionDialog } from '@/components/actions/ActionDialog';
export { BulkDialog } from '@/components/actions/BulkDialog';
export { ReportPane } from '@/components/report/ReportPane';
export { HelpDialog } from './HelpDialog';
export { SidePanel } from './SidePanel';
