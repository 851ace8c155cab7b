import { type OracleProfile, recordVerdict } from "../../../../report/profile.ts";
import type { Expr } from "../../../../rewrite/backend-tree.ts";
import { pushFilter } from "../../../../rewrite/cold/push-filter.ts";
import { and, or } from "../../../../rewrite/expressions/logic.ts";
import { joinFiltersOf } from "../../../../rewrite/oracle/joins.ts";
import type { PlanLine } from "../../../../rewrite/oracle/plan-lines.ts";
import type { Conjunct } from "../../../../rewrite/oracle/read.ts";
import { checkRegrouped, type MeasureField } from "../../../../rewrite/oracle/regrouping.ts";
import { type ExternalTable, readScanLine } from "../../../../rewrite/oracle/scan.ts";
import type { Dialect } from "../../../../rewrite/print/dialect.ts";
import { attempt, Refusal } from "../../../../rewrite/verdict.ts";
import { failRequest, messageOf } from "../../../errors.ts";
import { abridge, type Draft, type Recording } from "../../../requests/profiles.ts";
import type { Settings } from "../../../settings.ts";
import type { OracleSession } from "../session/driver.ts";
import { type Caller, type ExternalName, findCaller, type Origin, readStatement } from "./dictionary.ts";
import { LookupSessions } from "./lookup-sessions.ts";
import { readBinds, readFigures } from "./monitor.ts";
import { type PulldownContext, pullDown } from "./pulldown.ts";
import { callerSession, type PlanSettings, planSettings } from "./session-facts.ts";

interface ExternalScan extends ExternalTable {
  readonly external: ExternalName;
  readonly origin: Origin;
  /** The measures, if the external table belongs to an aggregate view. */
  readonly measures: readonly MeasureField[] | undefined;
}

/** How much of an external table the caller needs. */
export interface Demand {
  /** Conditions that are true of every row that Oracle would keep. */
  readonly where: readonly Expr[];
  /** The names of the fields that the caller reads; undefined for all. */
  readonly needed?: ReadonlySet<string>;
  /** Whether Oracle groups the rows again, so that an aggregate table may group by the needed dimensions alone. */
  readonly regrouped?: boolean;
  /** Records SQL Monitor's figures. Call it after the last row. */
  readonly finish?: () => Promise<void>;
}

type Notes = Draft<OracleProfile>;

const firstLine = (error: unknown): string => messageOf(error).split("\n")[0] ?? "";

/** Asks Oracle what the statement that started a preprocessor needs. On any failure, all rows and columns are sent. */
export class OracleCallers {
  private readonly sessions: LookupSessions;
  private readonly settings: PlanSettings;

  constructor(
    settings: Settings,
    private readonly dialect: Dialect,
  ) {
    this.sessions = new LookupSessions(settings);
    this.settings = planSettings(settings.environment);
  }

  async demandOf(scan: ExternalScan, recording: Recording): Promise<Demand> {
    const { owner, name } = scan.external;
    const notes: Notes = { table: `${owner}.${name}`, plan: [], lines: [], doubts: [], pulldowns: [] };
    recording.profile.oracle = notes;
    try {
      const caller = await this.sessions.use((database) => findCaller(database, scan.origin));
      recording.profile.caller = caller.row.coordinator_sid ?? undefined;
      notes.sqlId = caller.execution.sql_id;
      const { verdicts, ...demand } = await this.sessions.use((database) => this.read(database, caller, scan, notes));
      recording.profile.verdicts = [...recording.profile.verdicts, ...verdicts];
      return this.settings.tuningPack ? { ...demand, finish: () => this.noteFigures(caller, notes) } : demand;
    } catch (error) {
      notes.doubts = [...notes.doubts, `Every row and column is sent: ${firstLine(error)}`];
      return { where: [] };
    }
  }

  private async read(database: OracleSession, caller: Caller, scan: ExternalScan, notes: Notes) {
    const { sqlText, plan } = await readStatement(database, caller, scan.external);
    const lines = plan.scansOf(scan.external.owner, scan.external.name);
    Object.assign(notes, { sqlText: abridge(sqlText), plan: plan.lines, lines: lines.map(({ id }) => id) });
    if (lines.length === 0) failRequest("the session's statement does not read the table");
    const session = callerSession(caller, await this.binds(database, caller, plan.lines), this.settings);
    const reads = lines.map((line) => {
      const read = attempt(() => readScanLine(plan, line, scan, session));
      if (read instanceof Refusal) failRequest(`plan line ${line.id} is in doubt, as ${read.message}`);
      return { line, ...read };
    });

    // No dictionary view says which of the plan's scans of the table is running, so the rows must serve them all.
    const context = { database, caller, sqlText, session, columns: scan.columns };
    const branches: Expr[] = [];
    const verdicts = [];
    for (const { line, conjuncts } of reads) {
      const joined = await this.pullDowns(context, joinFiltersOf(plan, line, scan.external.view), notes);
      const pushed = [...conjuncts, ...joined].map(({ subject, condition }) => ({
        subject: reads.length > 1 ? `Line ${line.id}: ${subject}` : subject,
        ...pushFilter(condition, this.dialect),
      }));
      verdicts.push(...pushed.map(recordVerdict));
      branches.push(and(pushed.map(({ filter }) => filter)));
    }
    const regrouped = attempt(() => {
      for (const { line, needed } of scan.measures ? reads : []) {
        checkRegrouped(plan, line, scan.measures?.filter(({ name }) => needed.has(name)) ?? []);
      }
    });
    if (regrouped) notes.doubts = [...notes.doubts, `The rows are grouped by every dimension: ${regrouped.message}`];
    const needed = new Set(reads.flatMap((read) => [...read.needed]));
    return { where: [or(branches)], needed, regrouped: !regrouped, verdicts };
  }

  private async binds(database: OracleSession, caller: Caller, lines: readonly PlanLine[]) {
    const what = "a bind's value without SQL Monitor";
    if (!this.settings.tuningPack) return { kind: "unknown", what, setting: "OFFLOAD_ORACLE_TUNING_PACK" } as const;
    if (!lines.some(({ access, filter }) => `${access}${filter}`.includes(":"))) return [];
    return readBinds(database, caller).catch(
      (error: unknown) => ({ kind: "error", message: `the binds cannot be read: ${firstLine(error)}` }) as const,
    );
  }

  private async pullDowns(context: PulldownContext, joins: ReturnType<typeof joinFiltersOf>, notes: Notes) {
    const conjuncts: Conjunct[] = [];
    for (const join of joins) {
      const table = `${join.dimension.owner}.${join.dimension.name}`;
      const outcome = await pullDown(context, join).then(
        ({ condition, ...found }) => {
          conjuncts.push({ subject: `${join.column} IN (${found.keys} keys of ${table})`, condition });
          return found;
        },
        (error: unknown) => ({ reason: firstLine(error) }),
      );
      notes.pulldowns = [...notes.pulldowns, { table, column: join.column, ...outcome }];
    }
    return conjuncts;
  }

  private async noteFigures(caller: Caller, notes: Notes): Promise<void> {
    try {
      notes.monitor = await this.sessions.use((database) => readFigures(database, caller));
    } catch (error) {
      notes.doubts = [...notes.doubts, `SQL Monitor's figures cannot be read: ${firstLine(error)}`];
    }
  }

  close(): Promise<void> {
    return this.sessions.close();
  }
}
