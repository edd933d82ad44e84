import { type messages, type PGlite, parse, protocol, type QueryOptions } from "@electric-sql/pglite";

export type Query = (sql: string, params: unknown[], options: QueryOptions) => Promise<unknown[]>;

interface Statement {
  name: string;
  /** Of its parameters. */
  types: number[];
}

const MOST_STATEMENTS = 200;
/**
 * Nothing gathers statistics here, so Postgres would keep a plan for small tables after they have grown. This counts
 * the time spent in queries, which such a plan soon uses up, and which slow trials hardly do.
 */
const PLAN_LIFE_MS = 1000;

/**
 * Runs each query as a prepared statement. `PGlite.query` parses and plans every time, which costs a claim or a
 * report more than running it does. Call it once at a time.
 */
export function preparedQueries(database: PGlite): Query {
  const { serialize } = protocol;
  const statements = new Map<string, Statement>();
  let busyMs = 0;

  async function send(...parts: Uint8Array[]): Promise<messages.BackendMessage[]> {
    const start = performance.now();
    try {
      return await database.execProtocolStream(Buffer.concat([...parts, serialize.sync()]), {
        syncToFs: false,
      });
    } finally {
      busyMs += performance.now() - start;
    }
  }

  async function forgetStale(): Promise<void> {
    const isFull = statements.size > MOST_STATEMENTS;
    if ((!isFull && busyMs < PLAN_LIFE_MS) || database.isInTransaction()) return;
    busyMs = 0;
    await database.exec(isFull ? "deallocate all" : "discard plans");
    if (isFull) statements.clear();
  }

  async function prepare(text: string): Promise<Statement> {
    const name = `s${statements.size}`;
    const described = await send(serialize.parse({ name, text }), serialize.describe({ type: "S", name }));
    const statement = { name, types: parse.parseDescribeStatementResults(described) };
    statements.set(text, statement);
    return statement;
  }

  return async (sql, params, options) => {
    await forgetStale();
    const { name, types } = statements.get(sql) ?? (await prepare(sql));
    const values = types.map((type, at) => {
      const value = params[at] ?? null;
      return value === null ? null : (database.serializers[type] ?? String)(value);
    });
    const answer = await send(
      serialize.bind({ statement: name, values }),
      serialize.describe({ type: "P" }),
      serialize.execute({}),
    );
    return parse.parseResults(answer, database.parsers, options)[0]?.rows ?? [];
  };
}
