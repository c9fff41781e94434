export const MASK = "<redacted>";

const SECRET_WORD =
  /(?:secret|passw(?:or)?d|passphrase|[._-]pass|[._-]pwd|token|credentials?|signature)$|(?:secret|access|account|private|session|encryption|api|shared)[._-]?key(?:[._-]?id)?$|\.account\.(?:key|oauth2\.client\.secret)\.|\.sas\.|secret[._-]?access/i;

/** Whether a configuration key or an environment variable holds a secret, judging by its name. */
export function isSecretKey(key: string): boolean {
  return SECRET_WORD.test(key);
}

// Secret keys of AWS hold slashes, which people paste into s3a://id:secret@bucket unescaped.
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)(?!\d{1,5}\/)[^\s@]{1,1024}@/g;
const ASSIGNMENT = /(?<![\w.-])([\w.-]{1,256})=(?=("[^"]{0,4096}"|'[^']{0,4096}'|[^\s,;&"']{0,8192}))/g;
const SECRET_PARAMETER = /^(?:delegation|sig)$/i;

/** Masks what free text gives away: passwords in URLs, and `NAME=value` where the name is a secret's. */
export function maskText(text: string): string {
  let masked = "";
  let copied = 0;
  for (const { 0: head, 1: name, 2: value, index } of text.matchAll(ASSIGNMENT)) {
    if (index < copied || value === "" || !(isSecretKey(name) || SECRET_PARAMETER.test(name))) continue;
    masked += text.slice(copied, index) + head + MASK;
    copied = index + head.length + value.length;
  }
  return (masked + text.slice(copied)).replace(URL_PASSWORD, `$1${MASK}@`);
}

/** A value as it may be shown. `Configuration.getMasked` also follows `${...}`. */
export function maskValue(key: string, value: string): string {
  return isSecretKey(key) && value !== "" ? MASK : maskText(value);
}
