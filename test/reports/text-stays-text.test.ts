import { parse } from "csv-parse/sync";
import MarkdownIt from "markdown-it";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { forHostileText, resultWith } from "./hostile.ts";
import { render } from "./render.ts";

const BASE = { baseUrl: "https://fleet.test" };

test.each(["table", "markdown", "json", "junit", "csv"])(
  "%s cannot steer a terminal or a CI runner",
  (format) =>
    forHostileText(async (text) => {
      const report = await render(format, resultWith(text), {});
      expect(report).not.toMatch(/[^\P{Cc}\t\n]|\p{Cs}/u);
      expect(report).not.toMatch(/^\s*::|##(vso)?\[/m);
    }),
);

test("names and output add no element, link, mention or reference to the comment", async () => {
  const parser = new MarkdownIt({ html: true, linkify: true });
  parser.linkify.set({ fuzzyLink: false });
  const htmlWith = async (text) => parser.render(await render("markdown", resultWith(text), BASE));
  const elements = (html) => html.match(/<[^>]*>/g);
  const expected = elements(await htmlWith("plain"));
  await forHostileText(async (text) => {
    const html = await htmlWith(`${text}x`);
    expect(elements(html)).toEqual(expected);
    expect(html).not.toMatch(/@\w|#\d|GH-\d|www\.|:tada:/);
  });
});

test("JUnit is well-formed XML", () =>
  forHostileText(async (text) => {
    const parser = new SaxesParser();
    let cases = 0;
    parser.on("opentag", ({ name }) => {
      if (name === "testcase") cases++;
    });
    parser.write(await render("junit", resultWith(text), BASE)).close();
    expect(cases).toBe(24 + 3);
  }));

test("no CSV cell is a formula", () =>
  forHostileText(async (text) => {
    const rows = parse(await render("csv", resultWith(text), {}));
    expect(rows).toHaveLength(25);
    expect(rows.flat().filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);
  }));

test("JSON keeps every value as it was", () =>
  forHostileText(async (text) => {
    const result = resultWith(text);
    expect(JSON.parse(await render("json", result, {}))).toEqual(result);
  }));
