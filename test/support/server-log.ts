/** Gives a function that returns the errors that the site's database has logged since its last call. */
export async function watchServerLog(site) {
  await site.rows("ALTER SYSTEM SET log_line_prefix = '%m [%p] %d '");
  await site.rows("SELECT pg_reload_conf()");
  while (!(await site.value("SHOW log_line_prefix")).includes("%d"));
  const [[path, database]] = await site.rows(
    "SELECT current_setting('data_directory') || '/../log', current_database()",
  );
  let read = Number(await site.value("SELECT size FROM pg_stat_file($1)", [path]));
  return async () => {
    const hex = await site.value("SELECT encode(pg_read_binary_file($1, $2, 1e8::int8), 'hex')", [path, read]);
    const added = Buffer.from(hex, "hex");
    read += added.length;
    return String(added)
      .split("\n")
      .filter((line) => line.includes(` ${database} ERROR: `));
  };
}
