import { appendFileSync, statSync, truncateSync } from "node:fs";
import { opendir, rm } from "node:fs/promises";
import { join } from "node:path";

/** What a file takes on most disks, at the least. */
const BLOCK_BYTES = 4096;
/** The rest is room for many writes before the folder is listed again. */
const KEPT_SHARE = 0.9;

const blocksOf = (bytes: number): number => Math.max(1, Math.ceil(bytes / BLOCK_BYTES));

/**
 * Keeps the files in a folder's subfolders within a size, by removing those with the oldest times. Listing a million
 * files takes longer than a short run, so a tally says when to. Its length is the number of blocks in use, to which
 * several processes can add without a lock.
 */
export class DiskBudget {
  private readonly tally: string;
  private trimming: Promise<void> | undefined;

  constructor(
    private readonly folder: string,
    private readonly maxBytes: number,
  ) {
    this.tally = join(folder, "blocks");
  }

  /** For a file that has just been written, and which stays whatever its size. */
  async charge(path: string, bytes: number): Promise<void> {
    appendFileSync(this.tally, Buffer.alloc(blocksOf(bytes)));
    if (statSync(this.tally).size * BLOCK_BYTES <= this.maxBytes) return;
    this.trimming ??= this.trim(path).finally(() => {
      this.trimming = undefined;
    });
    await this.trimming;
  }

  private async *files(): AsyncGenerator<{ path: string; blocks: number; usedAt: number }> {
    for await (const inner of await opendir(this.folder)) {
      if (!inner.isDirectory()) continue;
      for await (const { name } of await opendir(join(this.folder, inner.name), { bufferSize: 512 })) {
        const path = join(this.folder, inner.name, name);
        const stats = statSync(path, { throwIfNoEntry: false });
        if (stats) yield { path, blocks: blocksOf(stats.size), usedAt: stats.mtimeMs };
      }
    }
  }

  private async trim(spared: string): Promise<void> {
    const files = [];
    for await (const file of this.files()) files.push(file);
    let blocks = files.reduce((sum, file) => sum + file.blocks, 0);
    for (const file of files.sort((a, b) => a.usedAt - b.usedAt)) {
      if (blocks * BLOCK_BYTES <= this.maxBytes * KEPT_SHARE) break;
      if (file.path === spared) continue;
      await rm(file.path, { force: true });
      blocks -= file.blocks;
    }
    truncateSync(this.tally, blocks);
  }
}
