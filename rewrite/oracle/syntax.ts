// Oracle's expressions as they are written. Operators, functions and keyword forms are all an `apply` of some name.

type Written = { readonly text: string };

interface Constant extends Written {
  readonly kind: "number" | "string" | "bind";
  readonly value: string;
}

export interface ColumnName extends Written {
  readonly kind: "column";
  readonly qualifier: string | undefined;
  readonly name: string;
  /** The column is marked `(+)`, for an outer join. */
  readonly outer: boolean;
}

export interface Apply extends Written {
  readonly kind: "apply";
  /** A user's function keeps its quotes, so it is never taken for a built-in one. */
  readonly name: string;
  readonly args: readonly Syntax[];
}

export type Syntax = Constant | ColumnName | Apply;

export const isApply = (node: Syntax, name: string): node is Apply & { name: typeof name } =>
  node.kind === "apply" && node.name === name;

export const columnsIn = (node: Syntax): ColumnName[] =>
  node.kind === "apply" ? node.args.flatMap(columnsIn) : node.kind === "column" ? [node] : [];

export const conjunctsIn = (node: Syntax): Syntax[] => (isApply(node, "AND") ? node.args.flatMap(conjunctsIn) : [node]);
