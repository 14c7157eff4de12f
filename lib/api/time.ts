/** RFC 3339, in UTC. */
export type Time = string;
