// The types that PostgreSQL's built-in operators, functions and aggregates give, for the signatures that are sure.
import {
  commonCollation,
  commonType,
  type HostType,
  isCommon,
  isExact,
  isFloat,
  isInteger,
  isInterval,
  isNumber,
  isText,
  isTime,
} from "./types.ts";

/** A quoted literal has this in the place of a type. */
export const UNTYPED: HostType = { name: "unknown" };

type Types = readonly (HostType | undefined)[];
type Rule = (types: Types) => HostType | undefined;

const bare = (type: HostType | undefined): HostType | undefined => type && { name: type.name, collate: type.collate };

const isTextual = (type: HostType | undefined) => isText(type) || type === UNTYPED;

function textOf(types: Types): HostType | undefined {
  const collate = commonCollation(types);
  return collate === null || types.includes(undefined) ? undefined : { name: "text", collate };
}

/** An operator takes a quoted literal to be of the other side's type. REAL stays REAL only beside REAL. */
function numberOf(types: Types): HostType | undefined {
  const typed = types.filter((type) => type !== UNTYPED);
  if (typed.length === 0 || !typed.every(isNumber)) return undefined;
  if (!typed.some(isFloat)) return bare(commonType(typed));
  return { name: typed.every((type) => type?.name === "float4") ? "float4" : "float8" };
}

function timeArithmetic(operator: string, [left, right]: Types): HostType | undefined {
  if (operator === "+" && isTime(right) && !isTime(left)) return timeArithmetic(operator, [right, left]);
  if (!isTime(left) || (operator !== "+" && operator !== "-")) return undefined;
  if (right?.name === "interval") return { name: left?.name === "timestamptz" ? left.name : "timestamp" };
  const isDate = left?.name === "date";
  if (isDate && (right?.name === "int4" || right?.name === "int2")) return { name: "date" };
  if (operator === "+" || !isTime(right)) return undefined;
  return { name: isDate && right?.name === "date" ? "int4" : "interval" };
}

export function operatorType(operator: string, types: Types): HostType | undefined {
  if (types.length === 2 && /^([<>]=?|=|<>|!?~~?\*?)$/.test(operator))
    return types.every((type) => isCommon(type) || type === UNTYPED) ? { name: "bool" } : undefined;
  const [left, right] = types;
  if (/^->>?$/.test(operator) && left?.name === "jsonb" && isTextual(right) && !right?.collate)
    return { name: operator === "->" ? "jsonb" : "text" };
  if (operator === "/" && isInterval(left) && isInteger(right)) return bare(left);
  if (/^[-+*/%]$/.test(operator)) return numberOf(types) ?? timeArithmetic(operator, types);
  const concatenates = operator === "||" && types.every((type) => isTextual(type) || isExact(type));
  return concatenates ? textOf(types) : undefined;
}

const always =
  (name: string, accepts: (first: HostType | undefined) => boolean = () => true): Rule =>
  ([first]) =>
    accepts(first) ? { name } : undefined;

const ofText: Rule = (types) => (isTextual(types[0]) ? textOf(types) : undefined);
const ofDecimal: Rule = always("numeric", (type) => type?.name === "numeric");

const RULES_BY_NAMES: readonly (readonly [string, Rule])[] = [
  ["abs mod", numberOf],
  [
    "power pow log",
    (types) =>
      types.every(isExact) && types.some((type) => type?.name === "numeric") ? { name: "numeric" } : undefined,
  ],
  [
    "round trunc floor ceil ceiling sign sqrt ln exp",
    (types) => ofDecimal(types) ?? (types.length === 1 && isNumber(types[0]) ? { name: "float8" } : undefined),
  ],
  [
    "date_bin",
    ([, type, origin]) =>
      type?.name.startsWith("timestamp") && (origin === UNTYPED || origin?.name === type.name) ? bare(type) : undefined,
  ],
  ["upper lower substr substring left right btrim ltrim rtrim replace split_part", ofText],
  ["concat to_char similar_to_escape", textOf],
  ["length char_length character_length octet_length strpos position", always("int4", isTextual)],
  ["scale", always("int4", isExact)],
  ["num_nonnulls grouping ntile width_bucket", always("int4")],
  ["starts_with bool_and bool_or every", always("bool")],
  ["extract", always("numeric")],
  ["row_to_json array_to_json to_json json_agg json_build_array json_build_object", always("json")],
  ["to_jsonb jsonb_agg jsonb_build_array jsonb_build_object", always("jsonb")],
  ["date_part", always("float8")],
  ["date", always("date", isTime)],
  ["now statement_timestamp transaction_timestamp", always("timestamptz")],
  ["count row_number rank dense_rank", always("int8")],
  ["varchar", ([type]) => (isText(type) ? { name: "varchar", collate: type?.collate } : undefined)],
  [
    "date_trunc",
    ([, type]) => (isTime(type) ? { name: type?.name === "timestamp" ? "timestamp" : "timestamptz" } : undefined),
  ],
  [
    "timezone",
    ([, type]) => (isTime(type) ? { name: type?.name === "timestamp" ? "timestamptz" : "timestamp" } : undefined),
  ],
  [
    "sum",
    ([type]) => {
      if (isInteger(type)) return { name: type?.name === "int8" ? "numeric" : "int8" };
      return isNumber(type) || isInterval(type) ? bare(type) : undefined;
    },
  ],
  [
    "avg variance var_samp var_pop stddev stddev_samp stddev_pop",
    ([type]) =>
      isNumber(type) ? { name: isExact(type) ? "numeric" : "float8" } : isInterval(type) ? bare(type) : undefined,
  ],
  [
    "min max",
    ([type]) =>
      type?.name === "varchar" ? textOf([type]) : isCommon(type) || isInterval(type) ? bare(type) : undefined,
  ],
  [
    "lag lead first_value last_value",
    (types) => (types.length < 3 && isCommon(types[0]) && !types[0].domain ? bare(types[0]) : undefined),
  ],
];

const RULES = new Map(RULES_BY_NAMES.flatMap(([names, rule]) => names.split(" ").map((name) => [name, rule])));

export const functionType = (name: string, types: Types): HostType | undefined => RULES.get(name)?.(types);

/** The type of a CASE or its kin. A quoted literal takes the others' type, without their modifier or domain. */
export function choiceType(types: Types): HostType | undefined {
  const typed = types.filter((type) => type !== UNTYPED);
  if (typed.length === 0) return { name: "text" };
  const type = commonType(typed);
  if (typed.length === types.length) return type;
  return isCommon(type) ? bare(type) : undefined;
}

/** NULLIF gives its first argument as the operator takes it, which is sure only where that converts nothing. */
export function nullIfType([first, second]: Types): HostType | undefined {
  if (!isCommon(first) || first.domain) return undefined;
  if (first.name === "varchar")
    return isTextual(second) && second?.name !== "bpchar" ? textOf([first, second]) : undefined;
  const isKept =
    second === UNTYPED ||
    (second?.name === first.name && !second.collate) ||
    (isInteger(second) && (isExact(first) || first.name === "float8"));
  return isKept ? first : undefined;
}

export const hasTypeRule = (name: string): boolean => RULES.has(name);
