export const MASK = "<redacted>";

const SECRET_NAMES = [
  /(?:secret|passw(?:or)?d|passphrase|[._-]pass|[._-]pwd|token|credentials?|signature)$/i,
  /(?:secret|access|account|private|session|encryption|api|shared)[._-]?key(?:[._-]?id)?$/i,
  /^fs\.azure\.(?:sas\.|account\.key\.|.*\.(?:secret|password|token)\.)/,
  /[.-]zk[.-]auth$/,
];

/** Whether a configuration key or an environment variable holds a secret, judging by its name. */
function isSecretKey(key: string): boolean {
  return SECRET_NAMES.some((pattern) => pattern.test(key));
}

// Secret keys of AWS hold slashes, which people paste into s3a://id:secret@bucket unescaped.
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)(?!\d{1,5}[/,])[^\s@]{1,1024}@/g;
// NAME=, a command's --name followed by its value, and JSON's "name":.
const ASSIGNED_NAME = /(?<![\w.-])(?:([\w.-]{1,256})=|(--[\w.-]{1,256}) +(?!-)|"([\w.-]{1,256})" ?: ?(?="))/g;
const ASSIGNED_VALUE = /^(?:"[^"]*"?|'[^']*'?|[^\s,;&"']*)/;
const SECRET_PARAMETER = /^(?:delegation|sig)$/i;

/** Masks what free text gives away: passwords in URLs, and a value that follows a secret's name. */
export function maskText(text: string): string {
  let masked = "";
  let copied = 0;
  for (const { 0: head, 1: variable, 2: option, 3: member, index } of text.matchAll(ASSIGNED_NAME)) {
    const name = variable ?? option ?? member;
    if (index < copied || !(isSecretKey(name) || SECRET_PARAMETER.test(name))) continue;
    const start = index + head.length;
    const value = ASSIGNED_VALUE.exec(text.slice(start))?.[0];
    if (!value) continue;
    masked += text.slice(copied, start) + MASK;
    copied = start + value.length;
  }
  return (masked + text.slice(copied)).replace(URL_PASSWORD, `$1${MASK}@`);
}

/** What masking needs of a configuration. */
export interface SecretScope {
  /** The keys whose values refer to others. */
  readonly composedKeys: readonly string[];
  /** The site's `hadoop.security.sensitive-config-keys`. */
  readonly patterns: readonly string[];
  /** The keys and `env.` variables that go into a key's value. */
  readonly partsOf: (key: string) => string[];
}

/** Gives a test for keys to hide: secrets, the keys they are made from, and the keys made from either. */
export function secretTest({ composedKeys, patterns, partsOf }: SecretScope): (key: string) => boolean {
  const extra = patterns.flatMap((pattern) => {
    try {
      return [new RegExp(pattern)];
    } catch {
      // Java knows some syntax that JavaScript does not; the built-in names still apply.
      return [];
    }
  });
  const isNamed = (key: string): boolean => isSecretKey(key) || extra.some((pattern) => pattern.test(key));
  const ingredients = new Set(composedKeys.filter(isNamed).flatMap(partsOf));
  return (key) => [key, ...partsOf(key)].some((name) => isNamed(name) || ingredients.has(name));
}
