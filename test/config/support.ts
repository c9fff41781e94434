import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Configuration, type ConfigurationOptions } from "../../src/config/configuration.js";

export const property = (name: string, value: string, more = "") =>
  `<property><name>${name}</name><value>${value}</value>${more}</property>`;

export const site = (...body: string[]) =>
  `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">\n${body.join("\n")}\n</configuration>`;

export const FINAL = "<final>true</final>";

/** A directory holding these files, removed after the test. */
export function directoryOf(files: Record<string, string | Uint8Array>): string {
  const directory = mkdtempSync(join(tmpdir(), "splitwright-conf-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

export function confOf(settings: Record<string, string>, options: ConfigurationOptions = {}): Configuration {
  const conf = new Configuration({ loadDefaults: false, env: {}, ...options });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}
