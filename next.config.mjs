/** @type {import('next').NextConfig} */
const config = {
  output: 'standalone',
  // Relative asset URLs let one build run at / and under any prefix.
  assetPrefix: process.env.NODE_ENV === 'production' ? '.' : undefined,
  // Next's redirect starts at the root, outside that prefix.
  skipTrailingSlashRedirect: true,
  // Only a route can answer with a relative redirect.
  rewrites: async () => ({ beforeFiles: [{ source: '/', has: [{ type: 'query', key: 'token' }], destination: '/api/token' }] }),
  images: { unoptimized: true },
  poweredByHeader: false,
  agentRules: false,
  experimental: {
    // Like `agentRules`, it makes `next dev` write a file into the checkout.
    agentUpgrade: false,
    // It causes another redirect that leaves the prefix.
    validateRSCRequestHeaders: false,
    // Else the server writes a cache into its own folder, which is read-only in a pod.
    isrFlushToDisk: false,
    // Leaves out its generated clients and models, which are most of it.
    optimizePackageImports: ['@kubernetes/client-node'],
  },
  // `npm test` runs tsc; a second pass here would only slow `npm start`.
  typescript: { ignoreBuildErrors: true },
  turbopack: {
    root: import.meta.dirname,
    // The library's node-fetch brings a copy of `URL` with 270 kB of tables, for versions of Node that had none.
    resolveAlias: { 'whatwg-url': 'node:url' },
  },
  outputFileTracingRoot: import.meta.dirname,
  outputFileTracingExcludes: { '*': ['**/node_modules/sharp/**', '**/node_modules/@img/**'] },
};

export default config;
