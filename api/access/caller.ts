import { and, type Column, eq, isNull, type SQL } from "drizzle-orm";
import { type Hash, hashBytes } from "../../shared/hash.ts";
import { DEFAULT_PROJECT, type Role } from "../../shared/protocol/projects.ts";
import { projects, tokens } from "../db/tables/fleet.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";

/** Whose token a request carries. */
export interface Caller {
  id: string;
  role: Role;
  /** Null for a token that spans all projects. */
  project: string | null;
}

export const READERS: readonly Role[] = ["read", "submit", "admin"];
export const SUBMITTERS: readonly Role[] = ["submit", "admin"];
export const WORKERS: readonly Role[] = ["worker", "admin"];
export const ADMINS: readonly Role[] = ["admin"];

export function hashSecret(secret: string): Promise<Hash> {
  return hashBytes(new TextEncoder().encode(secret));
}

/** Takes the same time wherever the two differ. */
function isSameSecret(given: string, known: string): boolean {
  let difference = given.length ^ known.length;
  for (let at = 0; at < given.length; at++)
    difference |= given.charCodeAt(at) ^ known.charCodeAt(at % known.length);
  return difference === 0;
}

export async function authenticate(
  { db, adminToken, batches }: Services,
  secret: string | undefined,
): Promise<Caller> {
  if (!secret) throw new Problem("unauthenticated", "Send a token, as `Authorization: Bearer TOKEN`.");
  if (isSameSecret(secret, adminToken)) return { id: "admin", role: "admin", project: null };
  const caller = await batches.join(`token ${secret}`, secret, async (all) => {
    const [found] = await db
      .select({ id: tokens.id, role: tokens.role, project: tokens.project })
      .from(tokens)
      .where(and(eq(tokens.hash, await hashSecret(secret)), isNull(tokens.revoked_at)));
    return all.map(() => found);
  });
  if (caller) return caller;
  throw new Problem("unauthenticated", "The token is unknown or revoked. Ask an admin for a new one.");
}

export function requireServerAdmin(caller: Caller, action: string): void {
  if (caller.role === "admin" && caller.project === null) return;
  throw new Problem("forbidden", `Only the server's admin can ${action}.`);
}

/** Limits a query to what the caller may see. */
export function visibleTo(caller: Caller, project: Column): SQL | undefined {
  return caller.project === null ? undefined : eq(project, caller.project);
}

/** The project that a caller submits to. Another's is answered as one that does not exist. */
export async function projectFor({ db }: Services, caller: Caller, asked?: string): Promise<string> {
  const name = asked ?? caller.project ?? DEFAULT_PROJECT;
  if (name === caller.project) return name;
  if (caller.project === null) {
    if ((await db.$count(projects, eq(projects.name, name))) > 0) return name;
    if (name === DEFAULT_PROJECT) {
      await db.insert(projects).values({ name }).onConflictDoNothing();
      return name;
    }
  }
  throw new Problem("not_found", `This token has no project ${name}. \`fairtrial project set\` makes one.`);
}
