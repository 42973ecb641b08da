// Rewrites the table in docs/checks.md from the code: `npx tsx scripts/document-checks.ts`.
import { readFileSync, writeFileSync } from 'node:fs';
import { CHECKS } from '../model/checks/index.js';
import { withCheckTable } from './check-table.js';

const PAGE = new URL('../docs/checks.md', import.meta.url);

writeFileSync(PAGE, withCheckTable(readFileSync(PAGE, 'utf8'), CHECKS));
