// kubectl trusts the system's certificate authorities where the kubeconfig names none. Node trusts only its own list.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

/** Debian, Red Hat, SUSE, Alpine. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** As in kubectl, a file or folder that cannot be read is left out. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

export function systemAuthorities(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR = '', NODE_EXTRA_CA_CERTS } = process.env;
  const inFolders = SSL_CERT_DIR.split(delimiter).flatMap((folder) =>
    orNone(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  const files = [SSL_CERT_FILE || BUNDLES.find(existsSync), NODE_EXTRA_CA_CERTS, ...inFolders];
  // From Node 22.15, which also reads the macOS keychain and the Windows store.
  const { getCACertificates } = tls as { getCACertificates?: (store: 'system') => string[] };
  return [
    ...tls.rootCertificates,
    ...(getCACertificates?.('system') ?? []),
    ...files.flatMap((file) => (file ? orNone(() => [readFileSync(file, 'utf8')]) : [])),
  ];
}
