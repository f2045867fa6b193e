// Reads [item, edits] pairs, and writes what the browser would object to in each.
import { readFileSync } from "node:fs";

import { objection } from "../../static/annotate/checks.js";

const cases = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([item, edits]) => objection(item, edits) ?? null)));
