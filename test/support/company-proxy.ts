import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { onCleanUp } from "./clean-up.ts";

const LOGIN = `Basic ${btoa("worker:p@ss")}`;

/** A proxy that wants a login. Every host is a fiction: it connects to that port on loopback, or else to `webPort`. */
export async function startProxy(webPort = 0) {
  const asked: string[] = [];
  const sockets = new Set<Socket>();
  const portOf = ({ port }: URL) => Number(["", "443"].includes(port) ? webPort : port);
  const server = createServer((incoming, response) => {
    const { method, headers } = incoming;
    if (headers["proxy-authorization"] !== LOGIN) return void response.writeHead(407).end();
    const url = new URL(incoming.url ?? "");
    asked.push(url.host);
    const onward = request({
      host: "127.0.0.1",
      port: portOf(url),
      path: url.pathname + url.search,
      method,
      headers,
    });
    onward.on("response", (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
    );
    onward.on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  server.on("connection", (socket) => sockets.add(socket));
  server.on("connect", ({ url, headers }, socket) => {
    if (headers["proxy-authorization"] !== LOGIN) return void socket.end("HTTP/1.1 407 Log in\r\n\r\n");
    asked.push(`CONNECT ${url}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(portOf(new URL(`http://${url}`)), "127.0.0.1"), socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const url = `http://worker:p%40ss@127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { asked, env: { HTTPS_PROXY: url, HTTP_PROXY: url } };
}
