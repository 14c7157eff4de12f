/** @type {import('next').NextConfig} */
const config = {
  output: 'standalone',
  // Relative asset URLs let one build run at / and under any prefix.
  assetPrefix: '.',
  images: { unoptimized: true },
  poweredByHeader: false,
  agentRules: false,
  // `npm test` runs tsc; a second pass here would only slow `npm start`.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
  outputFileTracingRoot: import.meta.dirname,
  outputFileTracingExcludes: { '*': ['**/node_modules/sharp/**', '**/node_modules/@img/**'] },
};

export default config;
