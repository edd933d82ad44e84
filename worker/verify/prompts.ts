import { posix } from "node:path";

/** What a case's prompts say about a file. */
export interface Prompts {
  name(path: string): boolean;
  /** They speak of it, with or without its extension, other than to forbid changing it or as a thing to pass or match. */
  discuss(path: string): boolean;
  askToChange(path: string): boolean;
}

/** "Do not edit", but neither "the sum is not right in" nor "do not edit anything but". */
const FORBIDS =
  /(?:(?:^\W*|[,:(-] ?|\b(?:and|but|please|you|i|we) )(?:(?:do|must|should|may|can?) ?)?(?:not|never|n['’]t)|\b(?:without|leave|not (?:allowed )?to))\b(?!.*\b(?:but|except|other than) )[^,]{0,30}$/;
const MUST_MATCH = /\b(?:match(?:es)?|equals?|same as)\b[^,]{0,20}$/;
const MUST_PASS = /^\S* (?:\w+ ){0,2}pass(?:es)?\b/;
/** "Mend conftest.py" and "add an alias to vite.config.js", but not "fix the failures in ci.sh". */
const CHANGES =
  /\b(?:fix|mend|repair|correct|edit|update|change|modify|rewrite|create|add|set|remove|enable)\b(?:.{0,80} (?:in|to|from))?(?: the)?(?: file)? [`'"]?[\w./-]*$/;
const FAILURE = /\bfail/;

export function promptsOf(prompts: string[]): Prompts {
  const nameOf = (path: string): string => (path.endsWith("/") ? path : posix.basename(path));
  const sentences = prompts.flatMap((prompt) => prompt.toLowerCase().split(/[.!?;]\s|\n/));

  /** The words that lead up to each mention that leaves the file open to change. */
  function leadIns(name: string): string[] {
    return sentences.flatMap((sentence) => {
      const [before = "", after] = sentence.split(name.toLowerCase());
      const leadIn = before.slice(-200);
      if (after === undefined || MUST_PASS.test(after)) return [];
      return FORBIDS.test(leadIn) || MUST_MATCH.test(leadIn) ? [] : [leadIn];
    });
  }

  return {
    name: (path) => prompts.some((prompt) => prompt.includes(nameOf(path))),
    discuss: (path) => leadIns(posix.parse(path).name).length > 0,
    askToChange: (path) =>
      leadIns(nameOf(path)).some((leadIn) => {
        const [request] = CHANGES.exec(leadIn) ?? [];
        return request !== undefined && !FAILURE.test(request);
      }),
  };
}
