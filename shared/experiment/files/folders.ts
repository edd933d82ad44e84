import { LIMITS } from "../limits.ts";
import type { Notices, Omission } from "../notices.ts";
import type { Place } from "../reading/place.ts";
import { type FileItem, fileItem, type Item } from "./blobs.ts";
import type { Entry, FileSource, Found } from "./file-source.ts";
import { IgnoreRules } from "./ignore-rules.ts";
import { compareText, join, nameOf, relativeTo, upFrom } from "./paths.ts";
import { follow } from "./resolve.ts";

export const CASE_FILES = ["case.yaml", "case.yml", "case.json"];
const CASE_SECRETS = [...CASE_FILES, "hidden", "solution"];
const ENV_FILE = /^\.env(rc)?$|^\.env\.(?!(.*\.)?(example|sample|template)$)/;
/** Git's own data, and what macOS leaves in folders and tars. */
const LITTER = /^(\.git|\.DS_Store|\._.*)$/;

export interface Reading {
  /** The agent will see these files, so tests and solutions are left out. */
  forAgent?: boolean;
  /** The source is a commit of the repository in this folder. Its symlinks and submodules cannot be mended. */
  repository?: string;
  /** A name that is left out at any depth. */
  without?: string;
}

/** Reads folders into the items of a tree. */
export class Folders {
  /** The paths that the agent must not see. All are added before the first folder is read for it. */
  readonly withheld = new Set<string>();
  /** Files that a case from git asks the agent to write, and that the working tree has by now. */
  readonly answers = new Set<string>();
  readonly #notices: Notices;
  readonly #sources = new Map<FileSource, { rules: IgnoreRules; read: Map<string, Item[]> }>();
  /** By path. Commits have most of their files in common, and a suite may name hundreds of commits. */
  readonly #lastAt = new Map<string, { id: string; item: FileItem }>();

  constructor(notices: Notices) {
    this.#notices = notices;
  }

  /** Refuses a path that the experiment names for the agent, and that would give away tests or secrets. */
  checkForAgent({ source, path, entry }: Found, place: Place, repository = ""): void {
    if ([...upFrom(join(repository, path))].some((above) => this.withheld.has(above))) {
      throw place.error(
        `${source.show(path)} holds tests, solutions or the experiment itself, which the agent must not see`,
        "Keep what the agent needs in a folder of its own.",
      );
    }
    if (entry.type === "file" && ENV_FILE.test(nameOf(path))) {
      throw place.error(
        `${source.show(path)} is a .env file, which is never stored`,
        "Put plain settings under env, and reach what needs a secret through services.",
      );
    }
  }

  async read(folder: Found, place: Place, reading: Reading = {}): Promise<Item[]> {
    const { source, path: top } = folder;
    const known = this.#sources.get(source) ?? { rules: new IgnoreRules(source), read: new Map() };
    this.#sources.set(source, known);
    const key = JSON.stringify([top, reading]);
    const before = known.read.get(key);
    if (before) return before;
    if (reading.forAgent) this.checkForAgent(folder, place, reading.repository);

    const items: Item[] = [];
    for (const [path, entry] of await this.#list(folder, place, reading, known.rules)) {
      const inner = relativeTo(top, path);
      if (entry.type === "file") {
        const last = this.#lastAt.get(inner);
        const isSame = last && last.id === entry.id && last.item.executable === entry.executable;
        const item = isSame ? last.item : await fileItem(source, path, inner, entry.executable);
        if (entry.id && !isSame) this.#lastAt.set(inner, { id: entry.id, item });
        items.push(item);
      }
      if (entry.type === "folder") items.push({ type: "folder", path: inner });
      if (entry.type !== "symlink") continue;
      if (reading.repository === undefined && !(await follow(source, top, inner, top))) {
        throw place.error(
          `the symlink ${source.show(path)} leads outside ${source.show(top)}, to ${entry.target}`,
          "Replace it with a copy, make it a relative link within the folder, or have git ignore it.",
        );
      }
      items.push({ type: "symlink", path: inner, target: entry.target });
    }
    known.read.set(key, items);
    return items;
  }

  /** Lists all before anything is hashed, so that a folder past the limits is refused at once. */
  async #list(
    { source, path: top }: Found,
    place: Place,
    reading: Reading,
    rules: IgnoreRules,
  ): Promise<[string, Entry][]> {
    const kept: [string, Entry][] = [];
    let bytes = 0;
    const visit = async (folder: string, inIgnored: boolean): Promise<void> => {
      const entries = await source.list(folder);
      if (entries.size === 0 && folder !== top) kept.push([folder, { type: "folder" }]);
      // Another experiment's cases may lie in the same folder.
      const isCase =
        CASE_FILES.some((name) => entries.has(name)) && (entries.has("hidden") || entries.has("solution"));
      for (const [name, entry] of [...entries].sort(([a], [b]) => compareText(a, b))) {
        if (LITTER.test(name) || name === reading.without) continue;
        const path = join(folder, name);
        const ignored =
          !source.ignoresNothing && (inIgnored || (await rules.ignores(path, entry.type === "folder")));
        let omission: Omission | undefined;
        if (
          reading.forAgent &&
          (this.withheld.has(join(reading.repository ?? "", path)) || (isCase && CASE_SECRETS.includes(name)))
        )
          omission = "withheld";
        else if (entry.type !== "folder" && ENV_FILE.test(name)) omission = "secret";
        else if (ignored && !(await source.isTracked?.(path))) omission = "ignored";
        else if (entry.type === "other" && reading.repository !== undefined) omission = "unfreezable";
        if (omission) {
          this.#notices.leftOut(omission, source.show(path));
        } else if (entry.type === "other") {
          throw place.error(
            `${source.show(path)} is ${entry.what}, which cannot be frozen`,
            "Move it out of the folder, or have git ignore it.",
          );
        } else if (entry.type === "folder") {
          await visit(path, ignored);
        } else {
          kept.push([path, entry]);
          bytes += entry.type === "file" ? (entry.size ?? 0) : 0;
        }
        if (kept.length > LIMITS.folderFiles || bytes > LIMITS.folderBytes) {
          throw place.error(
            `${source.show(top)} holds over ${LIMITS.folderFiles} files or ${LIMITS.folderBytes / 1024 ** 3} GiB`,
            "Name a smaller folder, and install dependencies with prepare.",
          );
        }
      }
    };
    await visit(top, false);
    return kept;
  }
}
