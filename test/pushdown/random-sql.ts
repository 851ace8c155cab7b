import fc from "fast-check";

const quote = (text) => `'${text.replaceAll("'", "''")}'`;

const WORDS = [
  "",
  " ",
  "a",
  "A",
  "ab",
  "ab ",
  " ab",
  "Zebra",
  "apple",
  "a%b",
  "a_b",
  "a\\b",
  "it's",
  "2012",
  "10",
  "9",
];
const FOREIGN_WORDS = ["é", "É", "ß", "İ", "ı", "ǅ", "日本語😀", "\uffff", "K", "naïve"];
const DAYS = [
  "2011-01-01",
  "2011-03-13",
  "2011-11-06",
  "2012-02-29",
  "2012-01-31",
  "2012-12-31",
  "2013-10-20",
  "2010-01-03",
];
const CLOCKS = ["00:00:00", "01:30:00", "02:30:00", "06:59:59.999999", "07:00:00", "23:59:59.5"];
const FLOATS = ["0", "-0", "0.1", "-2.5", "3", "1e10", "0.07", "16777217", "NaN", "Infinity", "-Infinity"];

const day = fc.constantFrom(...DAYS);
const timestamp = fc.tuple(day, fc.constantFrom(...CLOCKS)).map((parts) => parts.join(" "));
const whole = (least, most) =>
  fc.oneof(fc.integer({ min: -3, max: 3 }), fc.integer({ min: least, max: most })).map(String);
const cents = fc.integer({ min: -99_999, max: 99_999 }).map((value) => (value / 100).toFixed(2));

/** Each column's type, its family of expressions, and its values. */
const COLUMNS = {
  i2: ["smallint", "integer", whole(-32_768, 32_767)],
  i4: ["integer", "integer", whole(-1000, 1000)],
  i8: ["bigint", "integer", fc.oneof(whole(-5, 5), fc.constantFrom("9007199254740993", "-9223372036854775808"))],
  n: ["numeric(8,2)", "decimal", fc.oneof(cents, whole(-5, 5))],
  wide: ["numeric(30,10)", "decimal", fc.oneof(cents, fc.constant("12345678901234567.0000000001"))],
  bare: ["numeric", "decimal", fc.oneof(cents, whole(-5, 5), fc.constantFrom("1.5", "1.500", "0.000"))],
  nan: ["numeric(6,1)", "decimal", fc.oneof(whole(-5, 5), fc.constant("NaN"))],
  f4: ["real", "float", fc.constantFrom(...FLOATS)],
  f8: ["float8", "float", fc.constantFrom(...FLOATS)],
  s: ["text", "text", fc.constantFrom(...WORDS)],
  u: ["text", "text", fc.constantFrom(...WORDS, ...FOREIGN_WORDS)],
  sc: ['text COLLATE "C"', "collated", fc.constantFrom(...WORDS, ...FOREIGN_WORDS)],
  icu: ['text COLLATE "en-US-x-icu"', "collated", fc.constantFrom(...WORDS)],
  v: ["varchar(10)", "text", fc.constantFrom(...WORDS)],
  ch: ["char(6)", "text", fc.constantFrom(...WORDS, "é")],
  d: ["date", "time", day],
  far: ["date", "time", fc.oneof(day, fc.constantFrom("infinity", "-infinity", "0044-03-15 BC", "12000-01-01"))],
  ts: ["timestamp", "time", timestamp],
  tz: ["timestamptz", "time", timestamp.map((text) => `${text}+00`)],
  b: ["boolean", "boolean", fc.constantFrom("t", "f")],
};

/** Statements that make the table and fill it. */
export function randomTable(name, rows, seed) {
  const entries = Object.entries(COLUMNS);
  const row = fc.tuple(...entries.map(([, [, , values]]) => fc.option(values.map(quote), { nil: "NULL", freq: 8 })));
  const values = fc.sample(row, { seed, numRuns: rows }).map((cells, id) => `(${id}, ${cells.join(", ")})`);
  return `CREATE TABLE ${name} (id int, ${entries.map(([column, [type]]) => `${column} ${type}`).join(", ")});
          INSERT INTO ${name} VALUES ${values.join(", ")}`;
}

const columnsOf = (...families) =>
  fc.constantFrom(...Object.keys(COLUMNS).filter((name) => families.includes(COLUMNS[name][1])));
const pick = fc.constantFrom;

/** A template whose holes are arbitraries. */
export const sql = (strings, ...holes) => fc.tuple(...holes).map((parts) => String.raw({ raw: strings }, ...parts));

const small = fc.integer({ min: -2, max: 5 }).map((value) => `(${value})`);
const word = pick(...WORDS, ...FOREIGN_WORDS).map(quote);
const comparison = pick("=", "<>", "<", "<=", ">", ">=");
const interval = pick("1 month", "-13 months", "1 day", "1 year 2 days 03:00:00", "90 minutes").map(
  (text) => `interval '${text}'`,
);
const numberLiteral = fc.oneof(
  small,
  cents.map((text) => `(${text})`),
  pick("1.5", "0.001", "0.1", "1e3", "3000000000", "NULL::int"),
);
const timeLiteral = fc.oneof(
  sql`date ${day.map(quote)}`,
  sql`timestamp ${timestamp.map(quote)}`,
  sql`timestamptz ${timestamp.map(quote)}`,
  pick("date 'infinity'", "timestamp '-infinity'"),
);
const list = (item) =>
  fc
    .array(fc.oneof({ arbitrary: item, weight: 6 }, { arbitrary: pick("NULL"), weight: 1 }), {
      minLength: 1,
      maxLength: 4,
    })
    .map((items) => items.join(", "));

/** A decimal, or a quotient of decimals, that is rounded in one of PostgreSQL's ways. */
export function rounding(number) {
  const divisor = fc.oneof(numberLiteral, pick("2", "-8", "0.4", "-0.25"), sql`nullif(${number}, 0)`);
  const decimal = fc.oneof(sql`(${number})::numeric`, sql`(${number})::numeric / ${divisor}`);
  return fc.oneof(
    sql`${pick("round", "trunc", "floor", "ceil", "ceiling", "sign")}(${decimal})`,
    sql`${pick("round", "trunc")}(${decimal}, ${pick(-2, -1, 0, 1, 2, 3, 6)})`,
    sql`(${decimal})::${pick("smallint", "int", "bigint", "numeric(9)", "numeric(9,1)", "numeric(12,3)", "numeric(6,-1)")}`,
  );
}

export const expressions = fc.letrec((tie) => {
  const nested = (leaf, ...forms) =>
    fc.oneof({ maxDepth: 3, depthIdentifier: "sql" }, { arbitrary: leaf, weight: forms.length >> 1 }, ...forms);
  const [integer, number, text, time, condition] = ["integer", "number", "text", "time", "condition"].map(tie);
  const choices = (value) => [
    sql`CASE WHEN ${condition} THEN ${value} ELSE ${value} END`,
    sql`${pick("coalesce", "least", "greatest", "nullif")}(${value}, ${value})`,
  ];
  const tests = (value, literal) => [
    sql`(${value} ${comparison} ${fc.oneof(value, literal, literal)})`,
    sql`(${value} ${pick("IN", "NOT IN")} (${list(literal)}))`,
    sql`(${value} ${pick("= ANY", "<> ALL", "< ANY")} (ARRAY[${literal}, ${literal}]))`,
    sql`(${value} ${pick("BETWEEN", "NOT BETWEEN")} ${literal} AND ${literal})`,
    sql`(${value} IS ${pick("", "NOT")} DISTINCT FROM ${fc.oneof(value, literal)})`,
  ];
  const anyText = fc.oneof(text, columnsOf("collated"), sql`${pick("upper", "lower")}(${columnsOf("collated")})`);
  return {
    integer: nested(
      columnsOf("integer"),
      sql`(${integer} ${pick("+", "-", "*", "/", "%")} ${fc.oneof(small, integer)})`,
      sql`${pick("abs", "-")}(${integer})`,
      sql`(${integer})::${pick("smallint", "int", "bigint")}`,
      sql`${pick("length", "octet_length")}(${text})`,
      sql`strpos(${text}, ${word})`,
      sql`((${time})::date - date '2011-06-01')`,
      ...choices(integer),
    ),
    number: nested(
      columnsOf("integer", "decimal", "float"),
      integer,
      sql`(${number} ${pick("+", "-", "*", "/")} ${fc.oneof(numberLiteral, number)})`,
      sql`(${numberLiteral} ${pick("+", "-", "*")} ${number})`,
      sql`mod(${columnsOf("integer", "decimal")}, ${numberLiteral})`,
      sql`(${number} / nullif(${number}, 0))`,
      sql`${pick("abs", "-")}(${number})`,
      sql`(${number})::${pick("numeric", "float8", "real", "numeric(12,2)", "numeric(5,1)", "numeric(9,4)")}`,
      rounding(number),
      sql`extract(${pick("year", "quarter", "month", "week", "day", "hour", "minute", "dow", "isodow", "doy", "isoyear")} FROM ${time})`,
      sql`date_part('year', ${time})`,
      sql`CASE WHEN ${condition} THEN ${number} ELSE ${numberLiteral} END`,
      ...choices(number),
    ),
    text: nested(
      columnsOf("text"),
      sql`${pick("upper", "lower", "trim", "ltrim", "rtrim")}(${text})`,
      sql`btrim(${text}, ${word})`,
      sql`substr(${text}, ${small}${fc.oneof(pick(""), sql`, ${small}`)})`,
      sql`left(${text}, ${small})`,
      sql`(${text} || ${fc.oneof(text, word, integer)})`,
      sql`concat(${text}, ${fc.oneof(word, integer)})`,
      sql`replace(${text}, ${word}, ${word})`,
      sql`(${fc.oneof(text, integer)})::${pick("text", "varchar", "bpchar")}`,
      sql`to_char(${time}, ${pick("YYYY", "YYYY-MM", "yyyymmdd", "DD/MM/YYYY HH24:MI:SS", "D", "Q DDD", "Mon").map(quote)})`,
      ...choices(text),
    ),
    time: nested(
      columnsOf("time"),
      sql`(${time} ${pick("+", "-")} ${interval})`,
      sql`((${time})::date ${pick("+", "-")} ${fc.oneof(small, pick("i4"))})`,
      sql`(${time})::${pick("date", "timestamp", "timestamptz")}`,
      sql`date_trunc(${pick("year", "quarter", "month", "week", "day", "hour", "minute", "second").map(quote)}, ${time})`,
      sql`(${time} AT TIME ZONE ${pick("UTC", "Asia/Kathmandu", "America/New_York").map(quote)})`,
      ...choices(time),
    ),
    condition: nested(
      fc.oneof(
        pick("b"),
        sql`(${columnsOf("integer", "decimal", "float")} ${comparison} ${numberLiteral})`,
        sql`(${columnsOf("time")} ${comparison} ${timeLiteral})`,
      ),
      ...tests(number, numberLiteral),
      ...tests(text, word),
      ...tests(time, timeLiteral),
      sql`(${anyText} ${comparison} ${word})`,
      sql`(${anyText} ${pick("LIKE", "NOT LIKE", "ILIKE")} ${pick("a%", "%b", "_", "a\\%b", "a_b%", "%\\\\%", "%é%", "a!_b", "k", "ab").map(quote)}${pick("", "", " ESCAPE '!'")})`,
      sql`(to_char(${time}, ${pick("'YYYY'", "'YYYY-MM'")}) = ${pick("'2012'", "'2011-03'", "'2012-13'")})`,
      sql`(extract(year FROM ${time}) ${comparison} ${pick("2011", "2012", "2011.5")})`,
      sql`(${fc.oneof(number, text, time)} IS ${pick("NULL", "NOT NULL")})`,
      sql`(${condition} IS ${pick("TRUE", "NOT TRUE", "FALSE", "NOT FALSE", "UNKNOWN")})`,
      sql`(${condition} ${pick("AND", "OR")} ${condition})`,
      sql`(${condition} ${pick("AND", "OR")} ${condition})`,
      sql`(NOT ${condition})`,
    ),
  };
});

export const ZONES = ["UTC", "America/New_York", "America/Sao_Paulo", "Australia/Lord_Howe"];
