import type { Services } from "../services.ts";
import { download } from "./route.ts";

/** A text up to this long is made whole before it is answered, so that a failure is a problem document. */
const HEAD_LENGTH = 1024 * 1024;

/** Makes the rest at the pace of whoever reads it. A failure then cuts the connection. */
export async function downloadPieces(
  { log }: Services,
  pieces: AsyncGenerator<string>,
  type: string,
  name: string,
): Promise<Response> {
  let head = "";
  while (head.length < HEAD_LENGTH) {
    const { done, value } = await pieces.next();
    if (done) return download(head, type, name);
    head += value;
  }
  const encoder = new TextEncoder();
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(encoder.encode(head)),
    async pull(controller) {
      const { done, value } = await pieces.next().catch((err: unknown) => {
        log.error({ err, name }, "a download was cut short");
        throw err;
      });
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
  });
  const response = download(body, type, name);
  // Without it, Node's server takes a stream that fails early for a whole one.
  response.headers.set("transfer-encoding", "chunked");
  return response;
}
