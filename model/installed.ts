/**
 * A file that the build puts beside the code. The command is bundled into `cli/`, so a module cannot go by its own
 * place. This one is one folder deep either way.
 */
export function installed(path: string): URL {
  return new URL(`../${path}`, import.meta.url);
}
