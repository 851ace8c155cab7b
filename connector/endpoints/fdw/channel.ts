import type { SelectStmt } from "libpg-query";
import { bodyOf, conjunctsOf, findAll, isPlainSelect, namesOf, targetsOf } from "../../../rewrite/postgres/syntax.ts";
import { failRequest } from "../../errors.ts";
import type { Batch } from "../../rows/batch.ts";

/** The values of a statement's parameters, as text. */
export type Parameters = readonly (string | null)[];

export function parameterValue(parameters: Parameters, number: number): string | null {
  const value = parameters[number - 1];
  return value === undefined ? failRequest(`the parameter $${number} has no value`) : value;
}

/** A SELECT on one of the foreign tables that carry any rows as text. Its conditions are its inputs. */
export interface Channel {
  readonly columns: readonly number[];
  /** Each is a value, or a parameter's number. */
  readonly inputs: ReadonlyMap<string, string | number | undefined>;
}

/** Undefined for a SELECT on other tables. */
export function readChannel(select: SelectStmt): Channel | undefined {
  if (!findAll(select.fromClause, "RangeVar").some(({ relname }) => relname === "channel")) return undefined;
  const plain = isPlainSelect(select) && bodyOf(select.fromClause?.[0], "RangeVar");
  if (!plain || select.fromClause?.length !== 1) failRequest("a channel is only scanned");
  const columns = targetsOf(select).flatMap(({ val }) => {
    if (bodyOf(val, "A_Const")?.isnull) return [];
    const [, position] =
      /^c(\d+)$/.exec(namesOf(bodyOf(val, "ColumnRef")?.fields).join(".")) ??
      failRequest("a channel gives only its numbered columns");
    return [Number(position) - 1];
  });
  const inputs = new Map<string, string | number | undefined>();
  for (const condition of conjunctsOf(select.whereClause)) {
    const { kind, name, lexpr, rexpr } = bodyOf(condition, "A_Expr") ?? {};
    const input = namesOf(bodyOf(lexpr, "ColumnRef")?.fields).join(".");
    const equality = kind === "AEXPR_OP" && namesOf(name).join() === "=";
    if (!equality || !/^(ticket|request|reader|estimate)$/.test(input) || inputs.has(input))
      failRequest("a channel takes one value for each input");
    const value = bodyOf(rexpr, "TypeCast")?.arg ?? rexpr;
    inputs.set(input, bodyOf(value, "ParamRef")?.number ?? bodyOf(value, "A_Const")?.sval?.sval);
  }
  return { columns, inputs };
}

/** A channel with its parameters' values. A request may be many megabytes long, and is never quoted to be parsed again. */
export class ChannelScan {
  constructor(
    private readonly channel: Channel,
    private readonly parameters: Parameters,
  ) {}

  has(input: string): boolean {
    return this.channel.inputs.has(input);
  }

  /** A rewrite that runs its hot side meanwhile sends its request even when that is null, as no cold row can match. */
  isNull(name: string): boolean {
    const given = this.channel.inputs.get(name);
    return typeof given === "number" && parameterValue(this.parameters, given) === null;
  }

  input(name: string): string {
    const given = this.channel.inputs.get(name);
    const value = typeof given === "number" ? parameterValue(this.parameters, given) : given;
    return value || failRequest(`the channel was given no ${name}`);
  }

  async *project(batches: AsyncIterable<Batch>): AsyncGenerator<Batch, void> {
    const { columns } = this.channel;
    for await (const { rows, vectors } of batches) {
      yield {
        rows,
        vectors: columns.map((index) => vectors[index] ?? failRequest(`the request has no column ${index + 1}`)),
      };
    }
  }
}
