// Resolves names once, so that all later steps can treat the tree as plain data. In a qualified tree:
// - every relation has an alias that is unique in the statement, and every column is written `alias.column`;
// - stars and USING are spelled out, and the columns of a subquery in FROM are named by `outputField`;
// - a whole row that becomes JSON is a subquery of one row, whose fields have `colnames`;
// - GROUP BY holds expressions, and ORDER BY holds a position wherever it meant an output column.

import type { FuncCall, JoinExpr, Node, RangeFunction, RangeVar, SelectStmt } from "libpg-query";
import { outputField } from "../backend-tree.ts";
import { Aliases } from "../postgres/aliases.ts";
import {
  bodyOf,
  builtInName,
  columnNode,
  conjunction,
  findAll,
  integerNode,
  integerOf,
  kindOf,
  nameNodes,
  namesOf,
  required,
  syntaxKey,
  targetsOf,
  transform,
} from "../postgres/syntax.ts";
import type { TableName } from "../types.ts";
import { refuse } from "../verdict.ts";
import { columnNamesOf } from "./function-columns.ts";
import {
  findColumn,
  findPlainRow,
  findQuery,
  findRelation,
  joinOffers,
  type NameScope,
  type Offer,
  onlyColumn,
  type VisibleColumn,
} from "./name-scope.ts";
import { outputName } from "./output-name.ts";
import { mergedColumn } from "./using.ts";
import { rowFor, rowReadBy, wholeRowNames, withinSubquery } from "./whole-rows.ts";

interface NamedRelation extends TableName {
  readonly columns: readonly { readonly name: string; readonly declared?: string }[];
  /** For a view that is to be written out in its place. */
  readonly definition?: SelectStmt | undefined;
}

export interface Names {
  /** Refuses a name that it does not know. */
  relation(name: RangeVar): NamedRelation;
}

interface Qualified {
  readonly select: SelectStmt;
  readonly names: readonly string[];
  /** The types of the outputs that are plain columns. */
  readonly declared?: readonly (string | undefined)[];
}

interface FromItem extends Offer {
  readonly node: Node;
}

const renamed = (names: readonly string[], renames: readonly string[]) =>
  names.map((name, index) => renames[index] ?? name);

const withPlainRows = (item: FromItem, isPlainRow: boolean): FromItem => ({
  ...item,
  relations: item.relations.map((relation) => ({
    ...relation,
    isPlainRow: isPlainRow || relation.presence !== undefined,
  })),
});

class Qualifier {
  private readonly aliases = new Aliases();

  constructor(
    private readonly known: Names,
    /** The names that may stand for whole rows. */
    private readonly wholeRows: ReadonlySet<string>,
  ) {}

  select(statement: SelectStmt, outer: NameScope | undefined): Qualified {
    if (statement.lockingClause || statement.intoClause)
      refuse({ kind: "unsupported", what: "a SELECT that locks or stores its rows" });
    if (repeatsSubqueryOfKey(statement)) refuse({ kind: "unsupported", what: "a key whose subquery is written twice" });
    const { withClause, scope: base } = this.withQueries(statement, outer);
    const {
      larg,
      rarg,
      fromClause,
      targetList,
      groupClause,
      sortClause,
      distinctClause,
      withClause: _,
      ...rest
    } = statement;
    const items: FromItem[] = [];
    for (const item of fromClause ?? []) items.push(this.fromItem(item, { ...base, ...joinOffers(items) }, base));
    const scope: NameScope = { ...base, ...joinOffers(items) };
    const [left, right] = [larg, rarg].map((branch) => branch && this.select(branch, scope));
    const targets = targetsOf(statement).flatMap((target): VisibleColumn[] => {
      const fields = bodyOf(target.val, "ColumnRef")?.fields;
      const qualifiers = namesOf(fields).reverse().slice(1);
      if (bodyOf(fields?.at(-1), "A_Star"))
        return [...(qualifiers.length ? findRelation(scope, qualifiers) : scope).columns];
      if (bodyOf(bodyOf(target.val, "A_Indirection")?.indirection?.at(-1), "A_Star"))
        refuse({ kind: "unsupported", what: "the expansion of a row value" });
      return [{ name: outputName(target), node: this.expression(required(target.val), scope) }];
    });
    const firstRow = bodyOf(statement.valuesLists?.[0], "List")?.items;
    const names = left?.names ?? firstRow?.map((_, index) => `column${index + 1}`) ?? targets.map(({ name }) => name);
    const sortKey = (node: Node): Node => {
      const position = names.indexOf(bareName(node) ?? "") + 1;
      const namesakes = targets.filter(({ name }) => name === bareName(node)).map((target) => syntaxKey(target.node));
      if (new Set(namesakes).size > 1) refuse({ kind: "ambiguous", what: "a name in ORDER BY" });
      return position ? integerNode(position) : this.expression(node, scope);
    };
    const select: SelectStmt = {
      ...this.expression(rest, scope),
      withClause,
      larg: left?.select,
      rarg: right?.select,
      fromClause: fromClause && items.map(({ node }) => node),
      targetList: targetList && targets.map(({ name, node }) => ({ ResTarget: { name, val: node } })),
      groupClause: groupClause?.map((key) => this.groupKey(key, scope, targets)),
      distinctClause: distinctClause?.map(sortKey),
      sortClause: findSortKeys(sortClause)?.map((key) => ({ SortBy: { ...key, node: sortKey(required(key.node)) } })),
    };
    const offered = new Map(
      scope.relations
        .flatMap(({ columns }) => columns)
        .map(({ node, declared }) => [bodyOf(node, "ColumnRef"), declared]),
    );
    const declared = targets.map(({ node }) => ("ColumnRef" in node ? offered.get(node.ColumnRef) : undefined));
    return { select, names, declared };
  }

  private expression<T>(tree: T, scope: NameScope): T {
    return transform(tree, (node) => {
      if ("ColumnRef" in node) return { ...findColumn(scope, namesOf(node.ColumnRef.fields)) };
      if ("FuncCall" in node) return this.callOnRow(node.FuncCall, scope);
      // These aggregates are not function calls in the parse tree, so the binder would take them for plain values.
      if ("JsonArrayAgg" in node || "JsonObjectAgg" in node)
        refuse({ kind: "unsupported", what: "an SQL/JSON aggregate" });
      return "SelectStmt" in node ? { SelectStmt: this.select(node.SelectStmt, scope).select } : undefined;
    });
  }

  private callOnRow(call: FuncCall, scope: NameScope): Node | undefined {
    const within = withinSubquery(call);
    if (within) return this.expression([within], scope)[0];
    const { args: [, ...others] = [], ...rest } = call;
    const names = rowReadBy(call);
    const relation = names && findPlainRow(scope, names);
    return (
      relation && {
        FuncCall: {
          ...this.expression(rest, scope),
          args: [rowFor(call, relation), ...this.expression(others, scope)],
        },
      }
    );
  }

  private groupKey(key: Node, scope: NameScope, targets: readonly VisibleColumn[]): Node {
    const each = (keys: Node[] | undefined) => keys?.map((inner) => this.groupKey(inner, scope, targets));
    if ("GroupingSet" in key) return { GroupingSet: { ...key.GroupingSet, content: each(key.GroupingSet.content) } };
    if ("RowExpr" in key && key.RowExpr.row_format === "COERCE_IMPLICIT_CAST") {
      return { RowExpr: { ...key.RowExpr, args: each(key.RowExpr.args) } };
    }
    const name = bareName(key);
    const byName = name !== undefined && !onlyColumn(scope.columns, name) ? onlyColumn(targets, name) : undefined;
    const target = byName ?? targets[(integerOf(key) ?? 0) - 1];
    if (!target) return this.expression(key, scope);
    // A bare constant would be read as a position, a row as a list of keys, and a subquery's copy as another value.
    const positional = ["A_Const", "RowExpr"].includes(kindOf(target.node)) || findAll(target.node, "SubLink").length;
    const hasTwin = targets.some((other) => other !== target && syntaxKey(other.node) === syntaxKey(target.node));
    return positional || hasTwin ? integerNode(targets.indexOf(target) + 1) : target.node;
  }

  private withQueries(statement: SelectStmt, outer: NameScope | undefined) {
    if (statement.withClause?.recursive) refuse({ kind: "unsupported", what: "a recursive WITH" });
    let scope: NameScope = { relations: [], columns: [], queries: new Map(), outer };
    const ctes: Node[] = [];
    for (const node of statement.withClause?.ctes ?? []) {
      const query = required(bodyOf(node, "CommonTableExpr"));
      const name = required(query.ctename);
      const body = bodyOf(query.ctequery, "SelectStmt") ?? refuse({ kind: "unsupported", what: "a WITH that writes" });
      const renames = namesOf(query.aliascolnames);
      const { select, names, declared } = this.select(body, scope);
      const named = { keptAs: this.aliases.fresh(name), names: renamed(names, renames), declared };
      ctes.push({ CommonTableExpr: { ...query, ctename: named.keptAs, ctequery: { SelectStmt: select } } });
      scope = { ...scope, queries: new Map([...scope.queries, [name, named]]) };
    }
    return { withClause: ctes.length ? { ctes } : undefined, scope };
  }

  /** `lateral` sees the items to the left; `plain` does not. */
  private fromItem(item: Node, lateral: NameScope, plain: NameScope): FromItem {
    if ("RangeVar" in item) return withPlainRows(this.namedItem(item.RangeVar, plain), !item.RangeVar.alias?.colnames);
    if ("JoinExpr" in item) return this.join(item.JoinExpr, lateral, plain);
    if ("RangeFunction" in item) return this.functionItem(item.RangeFunction, lateral);
    const subquery =
      bodyOf(item, "RangeSubselect") ?? refuse({ kind: "unsupported", what: `a ${kindOf(item)} in FROM` });
    const inner = this.select(required(bodyOf(subquery.subquery, "SelectStmt")), subquery.lateral ? lateral : plain);
    const names = renamed(inner.names, namesOf(subquery.alias?.colnames));
    return withPlainRows(this.derived(subquery.alias?.aliasname ?? "", { ...inner, names }, subquery.lateral), true);
  }

  private offer(name: string, columns: readonly VisibleColumn[], node: Node, schema?: string): FromItem {
    return { node, columns, relations: [{ name, schema, columns }] };
  }

  private derived(name: string, { select, names, declared }: Qualified, lateral?: boolean, schema?: string): FromItem {
    const aliasname = this.aliases.fresh(name);
    const subquery = { SelectStmt: select };
    return this.offer(
      name,
      fieldsOf(aliasname, names, declared),
      { RangeSubselect: { lateral, subquery, alias: { aliasname } } },
      schema,
    );
  }

  private namedItem(table: RangeVar, scope: NameScope): FromItem {
    const name = table.alias?.aliasname ?? required(table.relname);
    const renames = namesOf(table.alias?.colnames);
    const query = table.schemaname ? undefined : findQuery(scope, required(table.relname));
    if (query) {
      const aliasname = this.aliases.fresh(name);
      const node = { RangeVar: { ...table, relname: query.keptAs, alias: { aliasname } } };
      return this.offer(name, fieldsOf(aliasname, renamed(query.names, renames), query.declared), node);
    }
    const relation = this.known.relation(table);
    const schema = table.alias ? undefined : relation.schema;
    const names = renamed(
      relation.columns.map((column) => column.name),
      renames,
    );
    if (relation.definition)
      return this.derived(name, { ...this.select(relation.definition, undefined), names }, undefined, schema);
    const aliasname = this.aliases.fresh(name);
    const columns = relation.columns.map(({ name: stored, declared }, index) => ({
      name: required(names[index]),
      node: columnNode(aliasname, stored),
      declared,
    }));
    const node = { RangeVar: { ...table, schemaname: relation.schema, relname: relation.name, alias: { aliasname } } };
    return this.offer(name, columns, node, schema);
  }

  private functionItem(item: RangeFunction, scope: NameScope): FromItem {
    const call = bodyOf(bodyOf(item.functions?.[0], "List")?.items?.[0], "FuncCall");
    const called = builtInName(call?.funcname) ?? "";

    const name = item.alias?.aliasname ?? called;
    const values = columnNamesOf(item, called, call?.args?.length ?? 0, name);
    const names = renamed([...values, ...(item.ordinality ? ["ordinality"] : [])], namesOf(item.alias?.colnames));
    const alias = {
      aliasname: this.aliases.fresh(name),
      colnames: nameNodes(...names.map((_, index) => outputField(index))),
    };
    const node = { RangeFunction: { ...item, functions: this.expression(item.functions, scope), alias } };
    const columns = fieldsOf(alias.aliasname, names);
    const value = names.length === 1 ? columns[0]?.node : undefined;
    return { node, columns, relations: [{ name, columns, value }] };
  }

  /** An outer join may fill the item with nulls, and then its whole row is null. One more column tells where it has not. */
  private nullable(item: FromItem): FromItem {
    const [relation, another] = item.relations;
    if (!relation?.isPlainRow || another || !this.wholeRows.has(relation.name)) return withPlainRows(item, false);
    const values: Node[] = [
      ...item.columns.map(({ node }) => ({ ...node })),
      { A_Const: { boolval: { boolval: true } } },
    ];
    const select = { targetList: values.map((val) => ({ ResTarget: { val } })), fromClause: [item.node] };
    const [names, declared] = [item.columns.map(({ name }) => name), item.columns.map((column) => column.declared)];
    const { node, columns: all } = this.derived(relation.name, { select, names: [...names, ""], declared });
    const columns = all.slice(0, -1);
    return { node, columns, relations: [{ ...relation, columns, presence: all.at(-1)?.node }] };
  }

  private join(join: JoinExpr, lateral: NameScope, plain: NameScope): FromItem {
    const side = (node: Node | undefined, scope: NameScope, keeping: string) => {
      const item = this.fromItem(required(node), scope, plain);
      return join.jointype === "JOIN_INNER" || join.jointype === keeping ? item : this.nullable(item);
    };
    const left = side(join.larg, lateral, "JOIN_LEFT");
    const right = side(join.rarg, { ...lateral, ...joinOffers([lateral, left]) }, "JOIN_RIGHT");
    const both = joinOffers([left, right]);
    const shared = join.isNatural
      ? left.columns.map(({ name }) => name).filter((name) => onlyColumn(right.columns, name))
      : namesOf(join.usingClause);
    const pairs = shared.map((name) => {
      const [a, b] = [required(onlyColumn(left.columns, name)), required(onlyColumn(right.columns, name))];
      const equal: Node = { A_Expr: { kind: "AEXPR_OP", name: nameNodes("="), lexpr: a.node, rexpr: b.node } };
      return { merged: mergedColumn(join.jointype, a, b), equal };
    });
    const quals = join.quals
      ? this.expression(join.quals, { ...plain, ...both })
      : conjunction(pairs.map(({ equal }) => equal));
    const node = { JoinExpr: { jointype: join.jointype, larg: left.node, rarg: right.node, quals } };
    const columns = [
      ...pairs.map(({ merged }) => merged),
      ...both.columns.filter(({ name }) => !shared.includes(name)),
    ];
    if (join.join_using_alias || join.alias?.colnames)
      refuse({ kind: "unsupported", what: "a join that renames its columns" });
    if (join.alias) return this.offer(required(join.alias.aliasname), columns, node);
    return { ...both, columns, node };
  }
}

const fieldsOf = (alias: string, names: readonly string[], declared?: Qualified["declared"]): VisibleColumn[] =>
  names.map((name, index) => ({ name, node: columnNode(alias, outputField(index)), declared: declared?.[index] }));

/** PostgreSQL matches a key with its other uses by their text, and each copy of a subquery gets aliases of its own. */
function repeatsSubqueryOfKey(select: SelectStmt): boolean {
  const { targetList, groupClause = [], distinctClause, havingClause, sortClause } = select;
  const subqueriesIn = (tree: unknown) => findAll(tree, "SubLink").map(({ subselect }) => syntaxKey(subselect));
  const named = targetsOf(select).filter(({ name }, index) =>
    groupClause.some((key) => integerOf(key) === index + 1 || (name !== undefined && bareName(key) === name)),
  );
  const inKeys = subqueriesIn([groupClause, named, distinctClause, distinctClause && sortClause]);
  const written = inKeys.length
    ? subqueriesIn([targetList, groupClause, distinctClause, havingClause, sortClause])
    : [];
  return inKeys.some((key) => written.indexOf(key) !== written.lastIndexOf(key));
}

const findSortKeys = (clause: Node[] | undefined) => clause?.map((key) => required(bodyOf(key, "SortBy")));

function bareName(node: Node): string | undefined {
  const [name, more] = namesOf(bodyOf(node, "ColumnRef")?.fields);
  return more === undefined ? name : undefined;
}

export const qualify = (select: SelectStmt, known: Names): Qualified =>
  new Qualifier(known, wholeRowNames(select)).select(select, undefined);
