import { homedir, tmpdir } from "node:os";
import { accountName } from "../support/account.js";

/** Environment variables by name, like `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

export interface Variables {
  readonly env: Environment;
  /** The unexpanded value of a configuration key. */
  readonly key: (name: string) => string | undefined;
  /** Told the key, or `env.NAME`, of each replacement made. */
  readonly onReplace?: (name: string) => void;
}

/** Hadoop counts every replacement, nested or side by side, and gives up on reaching this many. */
export const MAX_REPLACEMENTS = 20;

const REFERENCE = /\$\{([^}$ ]+)\}/;
const ENV_REFERENCE = /^env\.(.*?)(?:(:?-)(.*))?$/s;

/** Expands `${name}` as Hadoop does. Gives undefined when that takes too many replacements. */
export function substitute(raw: string, variables: Variables): string | undefined {
  let text = raw;
  for (let replaced = 0; replaced < MAX_REPLACEMENTS; replaced++) {
    const match = REFERENCE.exec(text);
    if (!match) return text;
    const [reference, name] = match;
    const value = outsideValue(name, variables.env) ?? variables.key(name);
    if (value === undefined) return text;
    if (value.includes(reference)) return raw;
    variables.onReplace?.(name.replace(ENV_REFERENCE, "env.$1"));
    text = text.slice(0, match.index) + value + text.slice(match.index + reference.length);
  }
  return undefined;
}

function outsideValue(name: string, env: Environment): string | undefined {
  const match = ENV_REFERENCE.exec(name);
  if (!match) return systemProperty(name);
  const [, variable, operator, fallback] = match;
  const value = Object.hasOwn(env, variable) ? env[variable] : undefined;
  return operator === ":-" ? value || fallback : (value ?? fallback);
}

/** Stands in for the JVM's system properties that site files use. */
function systemProperty(name: string): string | undefined {
  switch (name) {
    case "user.name":
      return accountName();
    case "user.home":
      return homedir();
    case "user.dir":
      return process.cwd();
    case "java.io.tmpdir":
      return tmpdir();
    default:
      return undefined;
  }
}
