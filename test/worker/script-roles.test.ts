import { expect, test } from "vitest";
import { roleOf } from "../../worker/verify/checking-scripts.ts";
import { promptsOf } from "../../worker/verify/prompts.ts";

const roleFor = (path, text) => roleOf({ path, text, decides: true }, ["calc.py", "lib/calc.js"], false);

test.each([
  [
    "a.py",
    "import sys, calc\ndef same(a, b):\n    if a != b:\n        sys.exit(1)\nsame(calc.add(2, 3), 5)\n",
  ],
  ["a.py", "import calc\ndef main():\n    assert calc.add(2, 3) == 5\n    return 0\nexit(main())\n"],
  [
    "a.py",
    "import calc\nassert calc.add(2, 3)\ntry:\n    calc.add()\n    assert False\nexcept TypeError:\n    pass\n",
  ],
  ["a.py", "import os\nout = os.popen('python3 calc.py').read()\nassert out == '5'\nprint('a + b')\n"],
  [
    "a.js",
    "const calc = require('./lib/calc');\nfor (const [a, b] of [[2, 2]]) assert.equal(calc.add(a, b), 4);\n",
  ],
])("%s only checks other code: %j", (path, text) => {
  expect(roleFor(path, text)).toBe("judge");
});

test.each([
  ["a.py", "import calc\ntotal = 0\nfor row in calc.rows:\n    total+=row\nassert total == 5\n"],
  ["a.py", "import calc\ntotal = sum(calc.rows[1:])\nassert total == 5\n"],
  ["a.py", "import calc\ndef order(rows):\n    rows.sort()\norder(calc.rows)\nassert calc.rows == [3, 2]\n"],
  ["a.py", "import calc\nassert calc.rows\nprint(calc.rows[0])\n"],
  ["a.js", "const calc = require('./lib/calc');\nconst sum = (rows) => rows[0];\nassert(sum(calc.rows));\n"],
  ["a.sh", "python3 calc.py >out || exit 1\ncp out dist/\n"],
])("%s may be the thing to mend: %j", (path, text) => {
  expect(roleFor(path, text)).not.toBe("judge");
});

test.each([
  ["Don't touch smoke.py", false],
  ["Fix it, but do not edit smoke.py", false],
  ["You can't edit smoke.py", false],
  ["I do not want you to edit smoke.py", false],
  ["Fix the code, not smoke.py", false],
  ["It doesn't work: smoke.py crashes", true],
  ["Do not edit anything but smoke.py", true],
])("%j leaves the file open to change: %s", (prompt, open) => {
  expect(promptsOf([prompt]).discuss("smoke.py")).toBe(open);
});
