const DEEPEST_EXPANSION = 5;

interface Rule {
  needs: string[];
  recipe: string[];
}

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** The shell lines that `make GOALS` runs, as far as plain rules and variables tell. */
export function recipesOf(makefile: string, goals: string[]): string[] {
  const variables = new Map([["MAKE", "make"]]);
  const rules = new Map<string, Rule>();
  let current: Rule | undefined;
  for (const line of makefile.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const [, variable, value = ""] = /^(?:export )?(\w+) *[:?]*= *(.*)/.exec(line) ?? [];
    const [, targets, needs = "", inline = ""] = /^([^\t#:=][^#:=]*)::?([^;#]*);?(.*)/.exec(line) ?? [];
    if (line.startsWith("\t")) {
      current?.recipe.push(line);
    } else if (variable) {
      variables.set(variable, value);
    } else if (targets) {
      current = { needs: wordsOf(needs), recipe: [inline] };
      for (const target of wordsOf(targets)) rules.set(target, current);
    }
  }

  const expand = (text: string, depth = 0): string =>
    text.replace(/\$[({](\w+)[)}]/g, (_, name) =>
      depth < DEEPEST_EXPANSION ? expand(variables.get(name) ?? "", depth + 1) : "",
    );
  const first = [...rules.keys()].filter((target) => !target.startsWith(".")).slice(0, 1);
  const reached = new Set(goals.length > 0 ? goals : first);
  // A set's iterator also visits what is added on the way.
  for (const target of reached) for (const need of rules.get(target)?.needs ?? []) reached.add(need);
  return [...reached]
    .flatMap((target) => rules.get(target)?.recipe ?? [])
    .map((line) => expand(line.replace(/^[\s@+-]+/, "")));
}

/** Whether an edit only names more sources or libraries to build with. */
export function onlyAddsSources(start: string, edited: string): boolean {
  const rest = (text: string): string =>
    text.replace(/(?: | ?\\\n\s{0,16})(?:[\w/.-]+\.(?:[cho]|cc|[ch]pp)|-l\w+)(?!\S)/g, "");
  const words = new Set(wordsOf(edited));
  return rest(start) === rest(edited) && wordsOf(start).every((word) => words.has(word));
}
