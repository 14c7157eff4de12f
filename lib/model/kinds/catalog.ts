import { Catalog } from '../catalog';
import { KINDS } from '.';

/** The kinds that Trainwatch comes with. */
export const CATALOG = new Catalog(KINDS);

export const listedAs = (resource: string): string => CATALOG.listedAs(resource);
