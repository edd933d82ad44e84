import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { chmod, mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { HOME, HOST_NAME, isWithin, OURS, RUNTIME, USER_ID } from "../places.ts";

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];
/** Inside those, where settings with logins and deployed applications are kept. */
const MASKED = ["/usr/etc", "/usr/local/etc", "/usr/src", "/usr/local/src"];
/** All of /etc that is shown: what programs need in order to start, and nothing about the host. */
const NEEDED_IN_ETC =
  /^(alternatives|ld\.so\.cache|ld-musl-.*|protocols|services|mime\.types|fonts|java(-.*)?|python3.*)$/;
const CERTIFICATES = [
  "/etc/ssl/certs",
  "/etc/pki/tls/certs",
  "/etc/pki/ca-trust/extracted",
  "/etc/ca-certificates/extracted",
];

const OWN_FILES = {
  passwd: `root:x:0:0::/root:/bin/sh\nagent:x:${USER_ID}:${USER_ID}::${HOME}:/bin/sh\n`,
  group: `root:x:0:\nagent:x:${USER_ID}:\n`,
  hosts: `127.0.0.1 localhost ${HOST_NAME}\n::1 localhost\n`,
  "nsswitch.conf": "hosts: files\n",
};

const OWN_ETC = `${OURS}/etc`;

export const NODE_FOLDER = `${RUNTIME}/bin`;

/** Left to itself, bubblewrap makes a mount's parent folders for their owner alone. */
export function mountAt(target: string, ...option: string[]): string[] {
  return ["--dir", dirname(target), ...option, target];
}

export function readOnly(source: string, target: string): string[] {
  return mountAt(target, "--ro-bind", source);
}

/** The worker's Node may be installed in a home folder, so only its own files are shown, at a place of ours. */
function nodeView(): string[] {
  const prefix = dirname(dirname(realpathSync(process.execPath)));
  const view = readOnly(process.execPath, `${NODE_FOLDER}/node`).concat(
    "--symlink",
    "node",
    `${NODE_FOLDER}/guest`,
  );
  if (isWithin(prefix, "/usr")) return view;
  const loaded = new Set(readFileSync("/proc/self/maps", "utf8").match(/\/.*\.so[.\d]*$/gm));
  const lib = join(prefix, "lib");
  const libraries = (existsSync(lib) ? readdirSync(lib) : []).filter(
    (name) => existsSync(join(lib, name)) && loaded.has(realpathSync(join(lib, name))),
  );
  view.push(...libraries.flatMap((name) => readOnly(join(lib, name), `${RUNTIME}/lib/${name}`)));
  const npm = join(lib, "node_modules/npm");
  if (!existsSync(npm)) return view;
  const links = ["npm", "npx"].flatMap((name) => [
    "--symlink",
    `../npm/bin/${name}-cli.js`,
    `${NODE_FOLDER}/${name}`,
  ]);
  return [...view, ...readOnly(npm, `${RUNTIME}/npm`), ...links];
}

/** bubblewrap's arguments for all that a sandbox sees of the host. */
export async function hostView(cacheFolder: string, secretFolders: string[]): Promise<string[]> {
  const etc = join(cacheFolder, "etc");
  await mkdir(etc, { recursive: true });
  await chmod(etc, 0o755);
  const ownFiles = Object.entries(OWN_FILES).map(([name, text]) => ({ path: join(etc, name), text }));
  for (const { path, text } of ownFiles) {
    // Another process may be mounting the one that is there.
    if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
      const draft = `${path}.${randomUUID()}`;
      await writeFile(draft, text);
      await chmod(draft, 0o644);
      await rename(draft, path);
    }
  }
  const fromEtc = readdirSync("/etc").filter((name) => NEEDED_IN_ETC.test(name));
  const shown = [...fromEtc.map((name) => `/etc/${name}`), ...CERTIFICATES].filter(existsSync);
  const masked = [...MASKED, ...secretFolders]
    .filter(existsSync)
    .map((path) => realpathSync(path))
    .filter((path) => path.startsWith("/usr/"));
  return [
    ...SYSTEM_FOLDERS.filter(existsSync).flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : readOnly(path, path),
    ),
    ...masked
      .filter((path) => !masked.some((other) => path.startsWith(`${other}/`)))
      .flatMap((path) => ["--tmpfs", path, "--remount-ro", path]),
    ...shown.flatMap((path) => readOnly(path, path)),
    // Each mount takes time, so these four files share one.
    ...readOnly(etc, OWN_ETC),
    ...Object.keys(OWN_FILES).flatMap((name) => mountAt(`/etc/${name}`, "--symlink", `${OWN_ETC}/${name}`)),
    ...nodeView(),
  ];
}
