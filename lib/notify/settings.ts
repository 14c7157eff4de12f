/** The receivers' addresses are secrets. They go nowhere but into a request. */
export interface NotifySettings {
  alertmanagerUrls: string[];
  webhookUrl?: string;
  /** Ends with a slash. */
  publicUrl?: string;
  /** Messages may quote logs and Events. */
  quotes: boolean;
}
