export { ActionDialog } from '@/components/actions/ActionDialog';
export { BulkDialog } from '@/components/actions/BulkDialog';
export { CapacityPane } from '@/components/capacity/CapacityPane';
export { ReportPane } from '@/components/report/ReportPane';
export { HelpDialog } from './HelpDialog';
export { SidePanel } from './SidePanel';
