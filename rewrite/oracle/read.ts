// Reads Oracle's syntax into the plan tree. A condition that cannot be read exactly becomes opaque, with its reason.

import { COMPARISONS, type Expr } from "../backend-tree.ts";
import { choose } from "../expressions/conditional.ts";
import { fold } from "../expressions/fold.ts";
import { and, isTrue, not, or } from "../expressions/logic.ts";
import { sizeOf } from "../expressions/size.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import { oneOf } from "./choices.ts";
import { among, comparison, likeTest, nullTest, opaque } from "./comparisons.ts";
import { blurred, intervalValue, SECOND } from "./dates.ts";
import { FUNCTIONS } from "./functions.ts";
import { floatValue, numberFrom } from "./numbers.ts";
import { mismatch, unsupported } from "./refusals.ts";
import { type Apply, type ColumnName, conjunctsIn, isApply, type Syntax } from "./syntax.ts";
import {
  columnValue,
  NULL,
  type ReadableColumn,
  requireConstant,
  rising,
  type Session,
  textValue,
  type Value,
} from "./value.ts";

export interface Conjunct {
  readonly subject: string;
  readonly condition: Expr;
}

/** The largest expression that is read. Some functions repeat their argument, so nesting multiplies the backend's SQL. */
const MOST_NODES = 5000;

/** Functions that ignore fractions of a second, so that a conversion to DATE inside them changes nothing. */
const CALENDAR_FUNCTIONS = /^(TRUNC|ADD_MONTHS|TO_CHAR|EXTRACT \w+)$/;

export class ConditionReader {
  /** `column` refuses a name that is not surely of the table that is read. */
  constructor(
    private readonly session: Session,
    private readonly column: (name: ColumnName) => ReadableColumn,
  ) {}

  conjuncts(node: Syntax): Conjunct[] {
    return conjunctsIn(node).map((part) => ({ subject: part.text, condition: this.condition(part) }));
  }

  private condition(node: Syntax): Expr {
    const read = attempt(() => (node.kind === "apply" ? this.test(node) : mismatch(node.text, "a condition")));
    return read instanceof Refusal ? opaque(read.reason) : fold(read);
  }

  private test({ name, args, text }: Apply): Expr {
    const { session } = this;
    const conditions = () => args.map((arg) => this.condition(arg));
    const values = () => args.map((arg) => this.value(arg)) as [Value, Value, Value];
    const operator = COMPARISONS.find((known) => known === name);
    if (operator) return comparison(operator, ...(values().slice(0, 2) as [Value, Value]), session);
    switch (name) {
      case "AND":
        return and(conditions());
      case "OR":
        return or(conditions());
      case "NOT":
        return not(and(conditions()));
      case "LNNVL":
        return args.length === 1 ? not(isTrue(and(conditions()))) : unsupported("LNNVL of several conditions");
      case "IS NULL":
        return nullTest(values()[0]);
      case "LIKE":
        return likeTest(values(), session);
      case "IN": {
        const [operand, ...candidates] = values();
        return among(operand, candidates, session);
      }
      case "BETWEEN": {
        const [operand, low, high] = values();
        return and([comparison(">=", operand, low, session), comparison("<=", operand, high, session)]);
      }
      case "INTERNAL_FUNCTION":
        return refuse({ kind: "hiddenByPlan", what: "the values of this IN list" });
      default:
        return Object.hasOwn(FUNCTIONS, name) ? mismatch(text, "a condition") : unsupported(name);
    }
  }

  value(node: Syntax): Value {
    switch (node.kind) {
      case "string":
        return textValue(node.value, "char");
      case "number": {
        const kind = ({ F: "binaryFloat", D: "binaryDouble" } as const)[node.value.slice(-1)];
        return kind ? floatValue(kind, node.value.slice(0, -1)) : numberFrom(node.value);
      }
      case "bind":
        return this.session.bind(node.value);
      case "column":
        return columnValue(this.column(node));
      case "apply": {
        const built = this.applied(node);
        if (sizeOf(built.expr) > MOST_NODES) refuse({ kind: "tooLarge", what: "the expression" });
        const value = rising(built, (expr) => expr);
        if (value.expr.kind !== "literal") return value;
        return value.expr.value ? { ...value, mayBeEmpty: false } : NULL;
      }
    }
  }

  private applied({ name, args }: Apply): Value {
    const { session } = this;
    const [first] = args;
    if (name === "CASE") return this.caseValue(args);
    if (name === "INTERNAL_FUNCTION" && first) {
      const value = this.converted(first);
      if (value.kind === "date") return value;
      return blurred(value, SECOND, SECOND, { kind: "hiddenByPlan", what: "how a timestamp is converted" });
    }
    if (name.startsWith("INTERVAL ") && first) {
      const [, from = "", , to] = name.split(" ");
      return intervalValue(requireConstant(this.value(first), "the interval"), from, to);
    }
    const known = (Object.hasOwn(FUNCTIONS, name) && FUNCTIONS[name]) || unsupported(name);
    if (args.length < known.least || args.length > known.most) unsupported(`${name} with these arguments`);
    const values = args.map((arg) =>
      CALENDAR_FUNCTIONS.test(name) && isApply(arg, "INTERNAL_FUNCTION") && arg.args[0]
        ? this.converted(arg.args[0])
        : this.value(arg),
    );
    return !known.takesNulls && values.some(({ kind }) => kind === "null") ? NULL : known.apply(session, ...values);
  }

  /** The operand of a conversion that the plan does not name. Only one among dates and timestamps is known. */
  private converted(operand: Syntax): Value {
    const value = this.value(operand);
    if (value.kind !== "date" && value.kind !== "timestamp") refuse({ kind: "hiddenByPlan", what: "a conversion" });
    return value;
  }

  private caseValue(args: readonly Syntax[]): Value {
    const isTest = (_: Syntax, index: number) => index % 2 === 0 && index < args.length - 1;
    const tests = args.filter(isTest).map((arg) => this.condition(arg));
    const results = args.filter((arg, index) => !isTest(arg, index)).map((arg) => this.value(arg));
    if (results.some(({ kind }) => kind === "char") && !results.some(({ kind }) => kind === "varchar")) {
      refuse({ kind: "padding" });
    }
    return oneOf(results, this.session, (exprs) => choose(tests, exprs));
  }
}
