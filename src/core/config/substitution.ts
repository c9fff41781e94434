/** Environment variables by name, like `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

export interface Variables {
  readonly env: Environment;
  readonly systemProperty: (name: string) => string | undefined;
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
    const value = outsideValue(name, variables) ?? variables.key(name);
    if (value === undefined) return text;
    if (value.includes(reference)) return raw;
    variables.onReplace?.(name.replace(ENV_REFERENCE, "env.$1"));
    text = text.slice(0, match.index) + value + text.slice(match.index + reference.length);
  }
  return undefined;
}

function outsideValue(name: string, { env, systemProperty }: Variables): string | undefined {
  const match = ENV_REFERENCE.exec(name);
  if (!match) return systemProperty(name);
  const [, variable, operator, fallback] = match;
  const value = Object.hasOwn(env, variable) ? env[variable] : undefined;
  return operator === ":-" ? value || fallback : (value ?? fallback);
}
