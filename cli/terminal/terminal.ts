import type { WriteStream } from "node:tty";
import { plainText } from "../../shared/reports/plain-text.ts";

/** Results go to stdout, and all else to stderr, so that `--json` can be piped. */
export interface Terminal {
  /** Whether stdout takes colour. */
  colour: boolean;
  /** Whether stderr can show a line that is redrawn. */
  live: boolean;
  /** Text that a renderer has already made safe. */
  print(text: string): void;
  /** As `print`, at the pace of whoever reads stdout. */
  pipe(text: AsyncIterable<Uint8Array | string>): Promise<void>;
  /** Any text: it cannot steer the terminal or the CI system that reads the log. */
  note(text: string): void;
  /** A line for the CI system itself, which its caller has made safe. */
  command(line: string): void;
  /** Redraws the line below all the others. An empty text removes it. */
  status(text: string): void;
  flush(): Promise<void>;
}

const CLEAR_LINE = "\r\x1b[2K";

export function openTerminal(
  stdout: WriteStream,
  stderr: WriteStream,
  env: Record<string, string | undefined>,
): Terminal {
  const live = stderr.isTTY === true && env.TERM !== "dumb" && env.CI === undefined;
  let shown = "";
  // A reader such as `head` may leave early, which changes no verdict.
  stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
  stderr.on("error", () => {});

  function write(stream: WriteStream, text: string): void {
    if (shown) stderr.write(CLEAR_LINE);
    stream.write(text.endsWith("\n") ? text : `${text}\n`);
    if (shown) stderr.write(shown);
  }

  return {
    colour: stdout.isTTY === true && stdout.hasColors(16, env),
    live,
    print: (text) => write(stdout, text),
    async pipe(text) {
      for await (const piece of text) if (await new Promise((failed) => stdout.write(piece, failed))) break;
    },
    note: (text) => write(stderr, plainText(text)),
    command: (line) => write(stderr, line),
    status(text) {
      if (!live || (!text && !shown)) return;
      shown = plainText(text).slice(0, (stderr.columns || 80) - 1);
      stderr.write(CLEAR_LINE + shown);
    },
    async flush() {
      await Promise.all([stdout, stderr].map((stream) => new Promise((done) => stream.write("", done))));
    },
  };
}
