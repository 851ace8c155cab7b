// How the source's columns differ from the offloaded ones, and what the cold rows must become.

import { fieldsFor } from "../../connector/catalog/fields.ts";
import { UserError } from "../../connector/errors.ts";
import type { ColumnChange } from "../../connector/rdbms/renamed-version.ts";
import { storable } from "../../connector/rdbms/source.ts";
import { displayName, quoteName } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import { isAllReclaimed } from "../tiering/chunks.ts";
import { type Hints, matchColumns, readUsing, type Sync } from "./hints.ts";

export interface Drift extends ColumnChange {
  /** The fields whose stored values must be converted. */
  readonly converted: readonly string[];
  /** What each chunk needs: nothing, a comparison with the source, new checksums, or new files. */
  readonly work: "none" | "compare" | "sum" | "rewrite";
  readonly notes: readonly string[];
}

export async function findDrift(sync: Sync, hints: Hints): Promise<Drift> {
  const { source, migration, version, reclaimed } = sync;
  const names = matchColumns(sync, hints);
  const dropped = version.columns.filter(({ name }) => !names.has(name));
  const notes = dropped.map(({ name }) => `Dropped: ${displayName(name)}`);
  const given = readUsing(sync, hints);
  const [columns, converted, values] = [[] as Column[], [] as string[], new Map<string, string>()];
  const fields = version.columns.map(({ field }) => field);
  let retyped = false;
  // A cold row that is still in the source shows how a column was converted. Without one, only the user can say.
  const isUncheckable = async () =>
    migration.mayConvert && reclaimed && (await isAllReclaimed(source, version.content.chunks));

  for (const now of source.columns) {
    const old = version.columns.find(({ name }) => names.get(name) === now.name);
    const shown = displayName(now.name);
    const need = (change: string, known: string | undefined) => {
      const value = reclaimed ? (given.get(now.name) ?? known) : "what the source has";
      if (value === undefined) {
        throw new UserError(
          `Column ${shown} ${change}, and what it holds in the reclaimed rows is not known`,
          `Say what with --using '${shown}=expression'${old ? `, or with --using '${shown}=${shown}' if the migration had no USING clause` : ""}`,
        );
      }
      notes.push(`Column ${shown} ${change}; the cold rows get ${value}`);
      values.set(now.name, value);
    };
    if (!old) {
      need(
        `was added as ${now.declared}`,
        reclaimed && !given.has(now.name) ? await migration.valueOfOldRows(now.name) : undefined,
      );
      fields.push(fieldsFor([...fields, now.name]).at(-1) ?? "");
      columns.push(storable(now, fields.at(-1) ?? ""));
      continue;
    }
    if (old.name !== now.name) notes.push(`Renamed: ${displayName(old.name)} to ${shown}`);
    const within = migration.typeChanges?.get(old.name);
    const changed = old.declared !== now.declared || old.collate !== now.collate;
    const isSaidUnconverted = changed && [shown, quoteName(now.name)].includes(given.get(now.name)?.trim() ?? "");
    const isInDoubt = changed && !isSaidUnconverted && (await isUncheckable());
    const isGiven = (changed || within) && given.has(now.name) && !isSaidUnconverted;
    const isKnown = !isGiven && !isInDoubt && within?.text !== "unknown";
    const widening = isKnown ? migration.widening(old, now) : undefined;
    const change =
      within && !changed
        ? `must be converted, as ${within.cause}`
        : `went from ${[old, now].map(({ declared, collate }) => (collate ? `${declared} COLLATE ${collate}` : declared)).join(" to ")}`;
    const column = { ...storable(now, old.field), nullable: old.nullable || now.nullable };
    if (widening === "same" && !within) {
      if (changed) notes.push(`Column ${shown} ${change}`);
      retyped ||= changed;
      if (changed) given.delete(now.name);
      columns.push(now.unsized || old.type.kind === "verbatim" ? { ...column, type: old.type } : column);
    } else {
      need(change, widening && quoteName(now.name));
      converted.push(old.field);
      columns.push(column);
    }
  }
  const idle = [...given.keys()].find((name) => !values.has(name));
  if (idle)
    throw new UserError(`Column ${displayName(idle)} is not new, and has the same type`, "Leave its --using out");
  const work = values.size > 0 ? "rewrite" : dropped.length > 0 ? "sum" : retyped ? "compare" : "none";
  return { columns, names, values, converted, work, notes };
}
