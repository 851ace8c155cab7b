// A deferred value is one that PostgreSQL must work out itself, and only when a row reaches it. It is written as a
// COALESCE of one argument, which changes neither its value nor its type, and which postgres_fdw does not send.
import type { Node } from "libpg-query";
import { findAll } from "./syntax.ts";

export const DEFERRED_REASON = "a value in it could fail, so it is worked out only for a row that reaches it";

export const deferred = (value: Node): Node => ({ CoalesceExpr: { args: [value] } });

const defers = ([value, another]: readonly Node[] = []): boolean => !!value && !another && !("A_Const" in value);

export const isDeferred = (node: Node): boolean => "CoalesceExpr" in node && defers(node.CoalesceExpr.args);

export const holdsDeferred = (tree: unknown): boolean => findAll(tree, "CoalesceExpr").some(({ args }) => defers(args));
