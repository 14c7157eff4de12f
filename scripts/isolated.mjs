import { join } from 'node:path';
import { ROOT } from './fingerprint.mjs';

/** Nothing under test may find the user's own cluster, kubectl settings or records. */
export const ISOLATED = {
  KUBECONFIG: '/nonexistent/kubeconfig',
  KUBERNETES_SERVICE_HOST: '',
  KUBERC: 'off',
  XDG_STATE_HOME: join(ROOT, 'node_modules/.cache/trainwatch/state'),
};
