import { invocationOf } from "../behaviour/shell/programs.ts";
import { type Files, textOf } from "../files/files.ts";
import { pathFrom } from "./commands.ts";
import { recipesOf } from "./makefile.ts";

/** Where a command hands over to more shell text. */
interface Handover {
  lines: string[];
  folder: string;
  file?: string;
  script?: string;
}

/** Splits off the option with which a tool is told to work in another folder. */
function operandsOf(args: string[], folder: string): { operands: string[]; folder: string } {
  const at = args.findIndex((arg) => /^(?:-C|--prefix|--dir|--cwd)$/.test(arg));
  const operands = args.filter((arg, index) => !/^-|=|^\d+$/.test(arg) && (at < 0 || index !== at + 1));
  return { operands, folder: at < 0 ? folder : pathFrom(folder, args[at + 1] ?? "") };
}

export function parseObject(text: string | undefined): Record<string, unknown> | undefined {
  try {
    return Object(JSON.parse(text || "{}"));
  } catch {
    return undefined;
  }
}

export async function handoverOf(words: string[], from: string, files: Files): Promise<Handover | undefined> {
  const { program, args } = invocationOf(words);
  const { operands, folder } = operandsOf(args, from);
  if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) {
    const file = pathFrom(folder, "package.json");
    const script = operands.find((word) => !/^run(?:-script)?$/.test(word))?.replace(/^t$/, "test") ?? "";
    const scripts = Object(parseObject(await textOf(files.get(file)))?.scripts);
    if (!Object.hasOwn(scripts, script))
      return { lines: program === "npm" ? [] : [operands.join(" ")], folder };
    return {
      lines: [`pre${script}`, script, `post${script}`].map((name) => String(scripts[name] ?? "")),
      folder,
      file,
      script,
    };
  }
  if (program === "make") {
    const file = ["GNUmakefile", "makefile", "Makefile"]
      .map((name) => pathFrom(folder, name))
      .find((path) => files.has(path));
    return { lines: recipesOf((await textOf(files.get(file ?? ""))) ?? "", operands), folder, file };
  }
  const isShell = /^(?:ba|da|z)?sh$/.test(program);
  const inline = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  if (isShell && inline >= 0) return { lines: [args[inline + 1] ?? ""], folder: from };
  const named = isShell
    ? operands.filter((word) => word !== "pipefail")
    : words.filter((word) => word.endsWith(`/${program}`));
  const file = pathFrom(from, named[0] ?? "");
  const text = await textOf(files.get(file));
  return text && (isShell || /^#!.*sh\b/.test(text) || file.endsWith(".sh"))
    ? { lines: [text], folder: from, file }
    : undefined;
}
