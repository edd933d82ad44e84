import type { Hash } from "../../hash.ts";

export type Entry =
  /** Files with the same `id`, such as git's, have the same content. */
  | { type: "file"; executable: boolean; size?: number; id?: string }
  | { type: "folder" }
  | { type: "symlink"; target: string }
  /** Something that cannot be frozen, such as "a socket". */
  | { type: "other"; what: string };

export interface Digest {
  hash: Hash;
  size: number;
}

/**
 * The files below one root. A path is relative to the root, with `/` between its parts, and "" is the root.
 * No method follows a symlink, and none is given a path that passes through one.
 */
export interface FileSource {
  /** For messages: "the repository /home/me/shop". */
  rootName: string;
  /** A path as the user would write it. */
  show(path: string): string;
  stat(path: string): Promise<Entry | undefined>;
  list(folder: string): Promise<Map<string, Entry>>;
  digest(path: string): Promise<Digest>;
  open(path: string): ReadableStream<Uint8Array>;
  /** Where an absolute path lies, if it is below the root. */
  locate?(absolute: string): string | undefined;
  /** Whether git tracks this file, or one in this folder, though a rule ignores it. */
  isTracked?(path: string): Promise<boolean>;
  /** As in a commit, all of whose files git tracks. */
  ignoresNothing?: true;
  /** Ignore rules for the whole root, beside those of its .gitignore files. */
  excludes?(): Promise<string>;
}

/** A file or folder of a source, with every symlink on the way to it resolved. */
export interface Found {
  source: FileSource;
  path: string;
  entry: Entry;
}

/** A stream that fetches nothing until it is read. */
export function lazyStream(
  open: () => ReadableStream<Uint8Array> | Promise<ReadableStream<Uint8Array>>,
): ReadableStream<Uint8Array> {
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  return new ReadableStream(
    {
      async pull(controller): Promise<void> {
        reader ??= (await open()).getReader();
        const { done, value } = await reader.read();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: (reason) => reader?.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}

export function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller): void {
      if (bytes.length > 0) controller.enqueue(bytes);
      controller.close();
    },
  });
}
