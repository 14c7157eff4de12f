/** The receivers' addresses are secrets. They go nowhere but into a request. */
export interface NotifySettings {
  alertmanagerUrls: string[];
  webhookUrl?: string;
  /** Ends with a slash. */
  publicUrl?: string;
  /** Messages may quote logs and Events. */
  quotes: boolean;
  /** Only these are told of. Undefined is all. */
  clusters?: string[];
}

export const tellsOf = ({ clusters }: Pick<NotifySettings, 'clusters'>, cluster: string): boolean =>
  clusters?.includes(cluster) ?? true;
