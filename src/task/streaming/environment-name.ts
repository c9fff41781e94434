/** The variable in which Hadoop Streaming passes a setting. */
export function environmentName(key: string): string {
  return key.replace(/[^A-Za-z0-9]/g, "_");
}
