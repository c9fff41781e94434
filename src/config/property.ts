/** One definition of a key, as a resource or a serialised configuration holds it. */
export interface Property {
  readonly key: string;
  /** Absent when a resource only locks the key. */
  readonly value?: string;
  readonly final: boolean;
  /** Oldest first. */
  readonly sources: readonly string[];
}
