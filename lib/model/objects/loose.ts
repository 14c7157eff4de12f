// Readers for values that may be missing or of any type. Pods are too many to pass through a schema.
import type { Ms } from './types';

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

export function list(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export const textOrEmpty = (value: unknown): string => text(value) ?? '';

export function count(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

export function time(value: unknown): Ms | undefined {
  const parsed =
    value instanceof Date ? value.getTime() : typeof value === 'string' && value[4] === '-' ? Date.parse(value) : NaN;
  // Go writes an unset time as year 1, and the kubelet as 1970.
  return parsed > 0 ? parsed : undefined;
}

/** True for `{}`, and for what holds only other such values. */
export function isBlank(value: unknown): boolean {
  if (value === undefined || value === null || value === '') return true;
  return typeof value === 'object' && Object.values(value).every(isBlank);
}

export function timesWithin(value: unknown): Ms[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(timesWithin);
  const parsed = time(value);
  return parsed === undefined ? [] : [parsed];
}
