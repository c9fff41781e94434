import {
  holds,
  isJunction,
  ALWAYS,
  NEVER,
  type FilterColumn,
  type Condition,
  type Test,
} from "./conditions.js";
import type { TimeZone } from "../../core/tables/filter/times.js";
import type { Value } from "./values.js";

// The rules of Spark's optimiser that change what a scan can prune.

export const OPPOSITES = {
  ...({ "=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">" } as const),
  ...({ "<=>": "not <=>", "not <=>": "<=>", in: "not in", "not in": "in" } as const),
  ...({ "is null": "is not null", "is not null": "is null", like: "not like", "not like": "like" } as const),
  ...({ "starts with": "not starts with", "not starts with": "starts with" } as const),
} satisfies Record<Test["op"], Test["op"]>;

const COMPARISONS = new Set(["=", "<>", "<", "<=", ">", ">=", "<=>", "not <=>"]);
/** Spark draws no IS NOT NULL from these. */
const MAY_PASS_NULL = new Set(["<=>", "not <=>", "in", "not in", "is null", "is not null"]);

/** The terms that Spark hands to a scan. */
export function optimisedTerms(condition: Condition, zone: TimeZone): Condition[] {
  for (let before = ""; before !== keyOf(condition);) {
    before = keyOf(condition);
    condition = propagated(condition, new Map(), zone);
  }
  const terms = termsOf("and", condition);
  const implied = terms.flatMap((term) =>
    isJunction(term) || (MAY_PASS_NULL.has(term.op) && !(term.op === "is not null" && term.cast))
      ? []
      : isNotNull(term.column, term.text, true),
  );
  return termsOf("and", joined("and", [...terms, ...implied]));
}

export function isNotNull(column: FilterColumn, text: string, isImplied?: true): Condition {
  if (column.path.every((field) => field.isRequired)) return ALWAYS;
  return { op: "is not null", column, text, ...(isImplied && { isImplied }) };
}

const keys = new WeakMap<Condition, string>();

/** Equal for conditions that Spark takes for the same. */
function keyOf(condition: Condition): string {
  let key = keys.get(condition);
  if (key !== undefined) return key;
  if (isJunction(condition)) key = `${condition.op}(${condition.terms.map(keyOf).sort().join()})`;
  else {
    const values = "values" in condition ? condition.values : "value" in condition ? [condition.value] : [];
    const names = condition.column.path.map((field) => field.name);
    key = JSON.stringify([condition.op, names, condition.cast, values.map(String).sort()]);
  }
  keys.set(condition, key);
  return key;
}

function termsOf(op: "and" | "or", condition: Condition): Condition[] {
  return isJunction(condition) && condition.op === op ? [...condition.terms] : [condition];
}

function junction(op: "and" | "or", terms: readonly Condition[]): Condition {
  if (terms.length === 0) return op === "and" ? ALWAYS : NEVER;
  return terms.length === 1 ? terms[0] : { op, terms };
}

/** Joins terms from the left, as Spark's BooleanSimplification does. */
export function joined(op: "and" | "or", terms: readonly Condition[]): Condition {
  return terms.reduce((left, right) => joinedPair(op, left, right), junction(op, []));
}

function joinedPair(op: "and" | "or", left: Condition, right: Condition): Condition {
  const dual = op === "and" ? "or" : "and";
  if (
    !isJunction(left) &&
    !isJunction(right) &&
    keyOf({ ...left, op: OPPOSITES[left.op] } as Test) === keyOf(right)
  ) {
    if (op === "and") return NEVER;
    return /null|<=>/.test(left.op) ? ALWAYS : isNotNull(left.column, `${left.text} OR ${right.text}`);
  }
  // What both sides share is taken out: (a AND b) OR (a AND c) is a AND (b OR c).
  const [leftParts, rightParts] = [termsOf(dual, left), termsOf(dual, right)];
  if (leftParts.length === 0 || rightParts.length === 0) return junction(dual, []);
  const rightKeys = new Set(rightParts.map(keyOf));
  // The key of a long chain is costly, and can only equal that of another.
  const candidates = rightParts.some(isJunction) ? leftParts : leftParts.filter((part) => !isJunction(part));
  const shared = candidates.filter((part) => rightKeys.has(keyOf(part)));
  if (shared.length > 0) {
    const sharedKeys = new Set(shared.map(keyOf));
    const rest = (parts: Condition[]): Condition =>
      junction(
        dual,
        parts.filter((part) => !sharedKeys.has(keyOf(part))),
      );
    return junction(dual, [...shared, ...termsOf(dual, joinedPair(op, rest(leftParts), rest(rightParts)))]);
  }
  const terms = termsOf(op, left);
  const known = new Set(terms.map(keyOf));
  return junction(op, [...terms, ...termsOf(op, right).filter((term) => !known.has(keyOf(term)))]);
}

type Equality = Test & { readonly value: Value };

/** Beside `a = 5`, every other comparison of `a` is decided. */
function propagated(
  condition: Condition,
  equalities: ReadonlyMap<FilterColumn, Equality>,
  zone: TimeZone,
): Condition {
  if (!isJunction(condition)) {
    const equality = equalities.get(condition.column);
    if (equality === undefined || equality === condition || !COMPARISONS.has(condition.op)) return condition;
    return holds(condition, () => equality.value, zone) ? ALWAYS : NEVER;
  }
  const known = new Map(equalities);
  for (const term of condition.op === "and" ? condition.terms : []) {
    const isEquality =
      (term.op === "=" || term.op === "<=>") && !term.cast && term.column.type.kind !== "boolean";
    if (isEquality && !equalities.has(term.column)) known.set(term.column, term);
  }
  return joined(
    condition.op,
    condition.terms.map((term) => propagated(term, known, zone)),
  );
}
