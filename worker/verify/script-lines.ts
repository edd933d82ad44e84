// What a script's lines do, as far as patterns tell in Python, JavaScript and shell.

const ASSERTS =
  /^(?!\s*(?:#|\/\/|\*)).*(?:\bassert(?:[\w.]*\(|['"]\)\.\w+\()|(?:^|[:;"'])\s*assert (?!False|0\b|=))/;
const EXAMPLE = /^\s*>>> /;
const COMPARES = /!=|exit\b.*(?:==| if |\?)|\b(?:diff|cmp|grep -q)\s|(?:\[|\btest) .* (?:=|-eq|-ne) /;
const FAILS =
  /\bexit(?:Code)?\b[ (=]*[^ (=0)]|\b(?:raise (?:SystemExit|AssertionError|Exception)|throw new Error|die|abort)\b/;
const PASSES_ON_CODE = /(?:exit|SystemExit)\([\w.]+\(.*/g;
const ARGUMENTS = /argv|\$#/;
const DEFINITION = /^(?:export )?(?:async )?(?:def |function |class |const (?=.*=>))(\w+).*/;
const OF_CHECKS = /^_?(?:main|run|fail|assert|expect|verify|smoke)|test|check/i;
const QUOTED = /\bf?(?=["'])|"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|(?:#|^\s*\/\/).*/gm;
const COMPUTES =
  /[\w)\]] [-+*/%] [\w(]|[-+*/]=(?! ?1\b) ?[\w(]|\S for \w|\b(?:sum|sorted|min|max|round)\(|\.(?:map|filter|reduce|write\w*)\(/;
const DELIVERS = /^\s*(?:cp|mv|tar|zip|install) /m;
const PRINTS = /^\s*(?:print|console\.\w+|sys\.std\w+\.write)\(/;

export const linesOf = (text: string): string[] => text.split("\n").map((line) => line.trimEnd());

export const isAssertion = (line: string): boolean => ASSERTS.test(line);

function isShell(path: string, text: string): boolean {
  return /\.(?:ba)?sh$/.test(path) || /^#!.*sh\b/.test(text);
}

/** Without the functions and classes that work something out. What these assert is of their input, and no test. */
function withoutWork(text: string): string {
  const works = (block: string): boolean => {
    const [header = "", name] = DEFINITION.exec(block) ?? [];
    if (!name || OF_CHECKS.test(name) || header.includes("TestCase")) return false;
    const checks = /assert/.test(block) || COMPARES.test(block) || FAILS.test(block);
    return !checks || /\b(?:return|yield) \S/.test(block);
  };
  return text
    .split(/^(?=[^\s#)\]}])/m)
    .filter((block) => !works(block))
    .join("");
}

/** The lines by which it fails wrong work. A program has comparisons of its own, so only its assertions count, and a shell's last line. */
export function checksOf(path: string, text: string, ofProgram: boolean): string[] {
  const ofShell = isShell(path, text);
  return linesOf(withoutWork(text).trimEnd()).filter((line, at, lines) => {
    if (isAssertion(line)) return true;
    if (!COMPARES.test(line) || ARGUMENTS.test(line)) return false;
    if (ofProgram) return ofShell && at === lines.length - 1;
    return (
      (ofShell && !/^\s*(?:if|elif|while)\b/.test(line)) || FAILS.test(lines.slice(at, at + 3).join("\n"))
    );
  });
}

/** Python's doctests, each with its result. */
export function examplesOf(text: string): string[] {
  return linesOf(text).filter((line, at, lines) => EXAMPLE.test(line) || EXAMPLE.test(lines[at - 1] ?? ""));
}

/** Whether it fails by a decision of its own, unlike `sys.exit(cli.main())`. */
export function hasFailure(text: string): boolean {
  return FAILS.test(text.replace(PASSES_ON_CODE, ""));
}

/** The functions and classes that it defines, but for those that any checking script has. */
export function definedIn(text: string): string[] {
  const names = Array.from(text.matchAll(/\b(?:def|function|class) (\w{3,})/g), ([, name = ""]) => name);
  return names.filter((name) => !OF_CHECKS.test(name));
}

/** Whether, beside its checks, it works out or prints a result of its own, in which the fault could lie. */
export function doesWork(path: string, text: string): boolean {
  if (isShell(path, text)) return DELIVERS.test(text);
  if (/\bTestCase\b|^def test_/m.test(text)) return false;
  if (withoutWork(text) !== text) return true;
  const checks = new Set(checksOf(path, text, false));
  return linesOf(text).some((line) => {
    const code = line.replace(QUOTED, "");
    return !checks.has(line) && (PRINTS.test(code) ? /^[^(]*\(\w/.test(code) : COMPUTES.test(code));
  });
}
