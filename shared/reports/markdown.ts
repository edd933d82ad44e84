import { shorten } from "../results/format.ts";
import type { Trial } from "../results/trial.ts";
import type { Excerpt } from "./excerpt.ts";
import type { ReportOptions } from "./formats.ts";
import { plainLine } from "./plain-text.ts";
import { type Section, summarySections, withoutEmptyColumns } from "./sections.ts";
import {
  describeOrigin,
  describeSize,
  describeSpend,
  labelsOf,
  pageAddress,
  standingOf,
  troubledIn,
  troubledTrials,
  whyNotPassed,
} from "./wording.ts";

/** GitHub takes 65,536 characters in a comment. The rest is for whoever posts it. */
const REPORT_LENGTH = 62_000;
/** Eleven parts of this length leave room for the failing trials. */
const PART_LENGTH = 4500;
const TRIALS_WITH_REASONS = 25;

const ICONS: Record<string, string> = { pass: "✅", fail: "❌", inconclusive: "⚠️", invalid: "🚫" };
const ALARMING = new Set(["fail", "worse", "dropped"]);

/**
 * GitHub finds mentions, references, addresses and emoji after it has parsed the Markdown, so no backslash stops
 * them. A hair space does.
 */
export function markdownText(text: string, length = 400): string {
  return shorten(plainLine(text), length)
    .replace(/[@#]|\/(?=\/)|:(?=[\w+-]+:)|www(?=\.)|GH(?=-\d)/gi, "$&\u200a")
    .replace(
      /[\\`*~[\]|$#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^>|^[-+](?![\d.])|(?<=^\d+)[.)](?= |$)/gu,
      "\\$&",
    )
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;");
}

export function renderMarkdown(result: Excerpt, { baseUrl }: ReportOptions): string {
  const standing = standingOf(result);
  const list = (items: readonly string[], mark: string): string =>
    linesWithin(
      [],
      items.map((item) => mark + markdownText(item, 800)),
      PART_LENGTH,
    );
  const loosened = result.baseline_ref?.loosened ?? [];
  const details = baseUrl ? ` · [details](${linkTo(baseUrl, "experiments", result.id)})` : "";
  const summary = [
    `## ${ICONS[standing] ?? "⏳"} ${standing.toUpperCase()}: ${markdownText(result.name)}`,
    loosened.length > 0
      ? `> [!WARNING]\n> This change also alters the experiment:\n${list(loosened, "> - ")}`
      : "",
    ...labelsOf(result).map((label) => `**${label}**`),
    list(result.reasons, "- "),
    describeSize(result) + details,
    ...summarySections(result).map(table),
    list([describeSpend(result), ...describeOrigin(result), ...result.notes], "- "),
  ].filter(Boolean);
  const text = summary.join("\n\n");
  return `${[text, failingTrials(result, baseUrl, REPORT_LENGTH - text.length)].filter(Boolean).join("\n\n")}\n`;
}

/** As many lines as fit, and a count of the rest. */
function linesWithin(head: string[], lines: string[], length: number, more = 0): string {
  let room = length - head.join("\n").length;
  const overflow = lines.findIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  const shown = overflow < 0 ? lines : lines.slice(0, overflow);
  const left = more + lines.length - shown.length;
  return [...(shown.length > 0 ? head : []), ...shown, ...(left > 0 ? ["", `…and ${left} more.`] : [])].join(
    "\n",
  );
}

function table(full: Section): string {
  const { title, head, rows, outcome, more } = withoutEmptyColumns(full);
  if (rows.length === 0) return "";
  const line = (row: string[]): string => {
    const cells = row.map((cell, column) =>
      column === outcome && ALARMING.has(cell) ? `**${cell}**` : markdownText(cell),
    );
    return `| ${cells.join(" | ")} |`;
  };
  const top = [`### ${markdownText(title)}`, "", line(head), `|${"---|".repeat(head.length)}`];
  return linesWithin(top, rows.map(line), PART_LENGTH, more);
}

function linkTo(baseUrl: string, kind: "experiments" | "trials", id: string): string {
  return pageAddress(baseUrl, kind, id).replace(
    /[\s()<>]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

function failingTrials(result: Excerpt, baseUrl: string | undefined, length: number): string {
  const troubled = troubledTrials(result.trials, result);
  if (troubled.length === 0) return "";
  const line = (trial: Trial, index: number): string => {
    const arm = result.arms.length > 1 ? `, ${shorten(trial.arm, 40)}` : "";
    const name = markdownText(`${shorten(trial.case, 80)}${arm}, repetition ${trial.repetition}`);
    const label = baseUrl ? `[${name}](${linkTo(baseUrl, "trials", trial.id)})` : name;
    const explained = index < TRIALS_WITH_REASONS || !baseUrl;
    return explained
      ? `- ${label}: ${trial.status}, ${markdownText(whyNotPassed(trial), 300)}`
      : `- ${label}`;
  };
  // No line is shorter than 20 characters, so the trials after these could not fit.
  const candidates = troubled.slice(0, length / 20);
  const count = Math.max(troubled.length, troubledIn(result));
  const open = count <= 10 ? " open" : "";
  const list = linesWithin([], candidates.map(line), length - 200, count - candidates.length);
  return `<details${open}><summary>Trials that did not pass (${count})</summary>\n\n${list}\n\n</details>`;
}
