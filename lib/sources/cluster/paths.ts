export interface Collection {
  apiVersion: string;
  /** `plural.group` */
  resource: string;
  /** Undefined is the whole cluster. */
  namespace?: string;
}

/** Throws for what would not stay one segment of a URL's path. */
function segment(value: string): string {
  if (value === '' || value === '.' || value === '..') throw new Error(`"${value}" is not a Kubernetes name.`);
  return encodeURIComponent(value);
}

export function pathOfVersion(apiVersion: string): string {
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion.split('/').map(segment).join('/')}`;
}

export function pathOf({ apiVersion, resource, namespace }: Collection, name?: string, subresource?: string): string {
  const segments = [
    ...(namespace === undefined ? [] : ['namespaces', namespace]),
    resource.split('.')[0] ?? '',
    ...(name === undefined ? [] : [name]),
    ...(subresource ? [subresource] : []),
  ];
  return `${pathOfVersion(apiVersion)}/${segments.map(segment).join('/')}`;
}
