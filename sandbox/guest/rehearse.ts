import { once } from "node:events";
import { connect, Socket } from "node:net";
import { Channel, frame, jsonFrame, readFrames } from "../frames.ts";
import { multiplex } from "../multiplex.ts";
import { pipeSupply } from "../pipes.ts";
import { type GuestSettings, HOST_PORT } from "./exchange.ts";
import type { Arguments } from "./operations.ts";
import { serve } from "./serve.ts";

/**
 * Plays the worker's side of a small trial. Node compiles each function when it is first called, which under gVisor
 * takes longer than all of the guest's work, and a snapshot keeps what has been compiled by then. While it is
 * being made, Node 20 lacks the newest built-in methods, such as `toSorted`.
 */
export async function rehearse(given: GuestSettings): Promise<void> {
  const settings = { ...given, workspace: `${given.scratch}/rehearsal`, ownsProcesses: false };
  const { workspace, scratch, mkfifo } = settings;
  const nextPipe = pipeSupply(mkfifo, scratch, 2);
  const [there, back] = [nextPipe(), nextPipe()];
  const toGuest = new Socket({ fd: there.writeFd, readable: false });
  const toWorker = new Socket({ fd: back.writeFd, readable: false });
  const served = serve(settings, there.reader, toWorker);
  const { open } = multiplex(back.reader, toGuest, 1, (connection) => connection.pipe(connection));

  async function ask<Name extends keyof Arguments>(
    name: Name,
    args: Arguments[Name],
    input: Buffer = Buffer.alloc(0),
  ): Promise<{ data: Buffer; message: unknown }> {
    const request = Buffer.concat([jsonFrame(Channel.message, { name, args }), frame(Channel.data, input)]);
    const pieces: Buffer[] = [];
    for await (const { kind, bytes } of readFrames(open().end(request))) {
      if (kind === Channel.error) throw new Error(`The rehearsal of ${name} failed: ${bytes}`);
      pieces.push(bytes);
    }
    return { message: JSON.parse(String(pieces.pop())), data: Buffer.concat(pieces) };
  }

  const line = "cat; echo >&2; mkdir folder; echo '*.log' >.gitignore; echo >folder/file";
  await ask("run", { argv: ["/bin/sh", "-c", line], env: {} }, Buffer.from("prompt"));
  await ask("snapshot", null);
  const { data: tar } = await ask("packChanges", { paths: ["folder/file"] });
  await ask("unpack", { place: `${workspace}/copy` }, tar);
  await ask("digest", null);
  const { message: port } = await ask("forward", given.ownsProcesses ? { port: 0 } : HOST_PORT);
  await once(connect(Number(port), "127.0.0.1").end("request").resume(), "close");
  await ask("halt", { folders: [workspace], cgroup: true });
  await ask("changes", null);
  await ask("remove", { paths: [workspace] });
  toGuest.end();
  await served;
  toWorker.end();
}
