const PIECE = /\s+|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|[^\s'"\\#]+|#/sy;

/**
 * Splits as Python's shlex does, which is what Ansible uses: nothing is expanded, and with `comments` a `#` ends the
 * line even inside a word. Undefined where a quote is not closed.
 */
export function splitWords(text: string, { comments = false } = {}): string[] | undefined {
  const words: string[] = [];
  let inWord = false;
  for (let at = 0; at < text.length; at = PIECE.lastIndex) {
    PIECE.lastIndex = at;
    const [whole, single, double, escaped] = PIECE.exec(text) ?? [];
    if (whole === undefined) return undefined;
    if (whole === '#' && comments) break;
    const isGap = /^\s/.test(whole);
    if (!isGap)
      words.push((inWord ? words.pop() : '') + (single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? whole));
    inWord = !isGap;
  }
  return words;
}
