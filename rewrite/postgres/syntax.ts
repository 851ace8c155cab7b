// Helpers over PostgreSQL's own parse tree. Its JSON leaves out zero, false and empty fields.
import type { ColumnRef, Node, RangeVar, ResTarget, SelectStmt } from "libpg-query";
import { refuse } from "../verdict.ts";

type KindsOf<T> = T extends unknown ? keyof T : never;
export type NodeKind = KindsOf<Node>;
type Body<Kind extends NodeKind> = Extract<Node, Record<Kind, unknown>>[Kind];

export function kindOf(node: object): NodeKind {
  for (const key in node) return key as NodeKind;
  return "" as NodeKind;
}

export const bodyOf = <Kind extends NodeKind>(node: Node | undefined, kind: Kind): Body<Kind> | undefined =>
  (node as Partial<Record<Kind, Body<Kind>>> | undefined)?.[kind];

export const required = <T>(part: T | undefined): T =>
  part ?? refuse({ kind: "unsupported", what: "a statement of this form" });

function isNode(value: object): value is Node {
  const initial = Array.isArray(value) ? 0 : kindOf(value).charCodeAt(0);
  return initial >= 0x41 && initial <= 0x5a;
}

/** Visits each node from the top down, and does not enter one for which `visit` returns false. */
export function walk(tree: unknown, visit: (node: Node) => boolean | undefined): void {
  if (typeof tree !== "object" || tree === null) return;
  if (isNode(tree) && visit(tree) === false) return;
  if (Array.isArray(tree)) for (const part of tree) walk(part, visit);
  else for (const key in tree) walk((tree as Record<string, unknown>)[key], visit);
}

/** The tree with each node that `replace` answers for replaced, and not entered. What did not change is shared. */
export function transform<T>(tree: T, replace: (node: Node) => Node | undefined): T {
  if (typeof tree !== "object" || tree === null) return tree;
  if (Array.isArray(tree)) {
    const parts = tree.map((part) => transform(part, replace));
    return parts.every((part, index) => part === tree[index]) ? tree : (parts as T);
  }
  const replacement = isNode(tree) ? replace(tree) : undefined;
  if (replacement) return replacement as T;
  let result = tree;
  for (const key in tree) {
    const part = transform(tree[key], replace);
    if (part !== tree[key]) result = { ...result, [key]: part };
  }
  return result;
}

/** A tree never changes, and the rules ask the same things of its parts again and again. */
function remembered<T>(ask: (tree: unknown) => T): (tree: unknown) => T {
  const answers = new WeakMap<object, T>();
  return (tree) => {
    if (typeof tree !== "object" || tree === null || !isNode(tree)) return ask(tree);
    const answer = answers.get(tree) ?? ask(tree);
    answers.set(tree, answer);
    return answer;
  };
}

const bodiesIn = remembered((tree) => {
  const found: Record<string, unknown[]> = {};
  walk(tree, (node) => {
    const kind = kindOf(node);
    found[kind] ??= [];
    found[kind].push(bodyOf(node, kind));
    return true;
  });
  return found;
});

export const findAll = <Kind extends NodeKind>(tree: unknown, kind: Kind): readonly Body<Kind>[] =>
  (bodiesIn(tree)[kind] ?? []) as Body<Kind>[];

const POSITION = /^(location|stmt_location|stmt_len|name_location|(rexpr_)?list_(start|end))$/;

/** Equal for trees that differ only in layout. */
export const syntaxKey: (tree: unknown) => string = remembered((tree) => {
  if (typeof tree !== "object" || tree === null) return JSON.stringify(tree);
  if (Array.isArray(tree)) return `[${tree.map(syntaxKey)}]`;
  const fields = Object.entries(tree).filter(
    ([key, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0) && !POSITION.test(key),
  );
  return `{${fields.map(([key, value]) => `${key}:${syntaxKey(value)}`).sort()}}`;
});

/** The parts of a dotted name, with `*` for a star. */
export const namesOf = (parts: readonly Node[] | undefined): string[] =>
  (parts ?? []).map((part) => bodyOf(part, "String")?.sval ?? "*");

/** The name, where it is bare or in pg_catalog. */
export function builtInName(parts: readonly Node[] | undefined): string | undefined {
  const [first, second, ...rest] = namesOf(parts);
  return second === undefined ? first : first === "pg_catalog" && rest.length === 0 ? second : undefined;
}

export const nameNodes = (...names: string[]): Node[] => names.map((sval) => ({ String: { sval } }));

export const columnNode = (...names: string[]): Node => ({ ColumnRef: { fields: nameNodes(...names) } });

export const integerNode = (value: number): Node => ({ A_Const: { ival: value ? { ival: value } : {} } });

export function integerOf(node: Node | undefined): number | undefined {
  const constant = bodyOf(node, "A_Const")?.ival;
  return constant && (constant.ival ?? 0);
}

export const targetsOf = (select: SelectStmt): ResTarget[] =>
  (select.targetList ?? []).map((target) => required(bodyOf(target, "ResTarget")));

const PLAIN_CLAUSES = ["targetList", "fromClause", "whereClause", "limitOption", "op"];

/** It has no clause but SELECT, FROM and WHERE. */
export const isPlainSelect = (select: SelectStmt): boolean =>
  Object.entries(select).every(([clause, value]) => value === undefined || PLAIN_CLAUSES.includes(clause));

export const isSetOperation = (select: SelectStmt): boolean => select.op !== undefined && select.op !== "SETOP_NONE";

export function conjunctsOf(condition: Node | undefined): Node[] {
  const junction = bodyOf(condition, "BoolExpr");
  if (junction?.boolop === "AND_EXPR") return (junction.args ?? []).flatMap(conjunctsOf);
  return condition ? [condition] : [];
}

export function conjunction(conditions: readonly Node[]): Node | undefined {
  const args = conditions.flatMap(conjunctsOf);
  return args.length > 1 ? { BoolExpr: { boolop: "AND_EXPR", args } } : args[0];
}

export const aliasOf = (relation: Pick<RangeVar, "alias" | "relname">): string =>
  required(relation.alias?.aliasname ?? relation.relname);

/** In a qualified tree: the relation and the column that a reference names. */
export function partsOf(reference: ColumnRef): { alias: string; name: string } {
  const [alias, name] = namesOf(reference.fields);
  return { alias: required(alias), name: required(name) };
}

/** The call by which a request marks a condition, or a top-N, that PostgreSQL applies again. No such function exists. */
export const SUPERSET_FUNCTION = "tierline.superset";

export const isSupersetMark = (node: Node): boolean =>
  "FuncCall" in node &&
  namesOf(node.FuncCall.funcname).join(".") === SUPERSET_FUNCTION &&
  [1, 3].includes(node.FuncCall.args?.length ?? 0);
