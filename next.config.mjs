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
  },
  // `npm test` runs tsc; a second pass here would only slow `npm start`.
  typescript: { ignoreBuildErrors: true },
  turbopack: {
    root: import.meta.dirname,
  },
  outputFileTracingRoot: import.meta.dirname,
  outputFileTracingExcludes: { '*': ['**/node_modules/sharp/**', '**/node_modules/@img/**'] },
};

export default config;
