import { Configuration, type ConfigurationOptions } from "../../src/config/configuration.js";

export const property = (name: string, value: string, more = "") =>
  `<property><name>${name}</name><value>${value}</value>${more}</property>`;

export const site = (...body: string[]) =>
  `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">\n${body.join("\n")}\n</configuration>`;

export const FINAL = "<final>true</final>";

export function confOf(settings: Record<string, string>, options: ConfigurationOptions = {}): Configuration {
  const conf = new Configuration({ loadDefaults: false, env: {}, ...options });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}
