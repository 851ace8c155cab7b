/** Hands out aliases that no other relation in the statement has, and that need no quotes unless they are keywords. */
export class Aliases {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();

  fresh(wanted: string): string {
    // A backend's ORDER BY would take c1 for the output of that name.
    const stem = /^(?!c\d+$)[a-z][a-z0-9_]{0,49}$/.test(wanted) ? wanted : "t";
    let [alias, count] = [stem, this.counts.get(stem) ?? 1];
    while (this.taken.has(alias)) alias = `${stem}_${++count}`;
    this.counts.set(stem, count);
    this.taken.add(alias);
    return alias;
  }
}
