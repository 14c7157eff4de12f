export { ActionDialog } from '@/components/actions/ActionDialog';
export { BulkDialog } from '@/components/actions/BulkDialog';
export { HelpDialog } from './HelpDialog';
export { SidePanel } from './SidePanel';
