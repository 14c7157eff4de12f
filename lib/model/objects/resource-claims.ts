// Devices that pods get through Dynamic Resource Allocation.
import { fields, list, text, type Fields } from './loose';

/** The claims that a pod uses. One that comes from a template has no name until Kubernetes has made it. */
export function claimNamesOf(podSpec: Fields, podStatus: Fields): string[] {
  const made = list(podStatus.resourceClaimStatuses);
  return list(podSpec.resourceClaims).flatMap((entry) => {
    // Before Kubernetes 1.31 the name was under `source`.
    const named = text(entry.resourceClaimName) ?? text(fields(entry.source).resourceClaimName);
    return named ?? text(made.find(({ name }) => name === entry.name)?.resourceClaimName) ?? [];
  });
}

/** Whether a DRA driver serves the pod's request for an extended resource. Its claim then holds the same devices. */
export function isServedByDra(resource: string | undefined, podStatus: Fields): boolean {
  return list(fields(podStatus.extendedResourceClaimStatus).requestMappings).some(
    ({ resourceName }) => resourceName === resource,
  );
}

/** v1alpha2 has one driver for a claim, and names its devices only under structured parameters. */
function allocatedInV1alpha2(status: Fields, drivers: RegExp): number {
  if (!status.allocation || !drivers.test(text(status.driverName) ?? '')) return 0;
  const results = list(fields(status.allocation).resourceHandles).flatMap((handle) =>
    list(fields(handle.structuredData).results),
  );
  return Math.max(results.length, 1);
}

/** The accelerators that a ResourceClaim has been given. Admin access is for monitoring, and takes no device from anyone. */
export function acceleratorsAllocatedTo(claim: Fields, drivers: RegExp): number {
  const status = fields(claim.status);
  if (status.driverName) return allocatedInV1alpha2(status, drivers);
  const devices = list(fields(fields(status.allocation).devices).results)
    .filter(({ driver, adminAccess }) => drivers.test(text(driver) ?? '') && adminAccess !== true)
    .map(({ driver, pool, device }) => [driver, pool, device].join('/'));
  return new Set(devices).size;
}

/** A claim that waits for devices, or has given them back. A driver's DeviceClass usually has the driver's name. */
export function asksForAcceleratorClass(claim: Fields, drivers: RegExp): boolean {
  if (fields(claim.status).allocation) return false;
  return list(fields(fields(claim.spec).devices).requests)
    .flatMap((request) => [request, fields(request.exactly), ...list(request.firstAvailable)])
    .some(({ deviceClassName, adminAccess }) => drivers.test(text(deviceClassName) ?? '') && adminAccess !== true);
}
