import type { Command } from 'commander';

export interface Flag {
  names: string[];
  description: string;
  /** What follows it: nothing, free text, a file, or one of these words. */
  value: 'none' | 'text' | 'file' | readonly string[];
}

/** What may be typed after the words of `path`, such as "kubeferry backup". */
export interface Stop {
  path: string;
  words: { word: string; description: string }[];
  flags: Flag[];
}

export function stopsOf(command: Command, path = command.name()): Stop[] {
  const help = command.createHelp();
  const commands = help.visibleCommands(command);
  const choices = command.registeredArguments.flatMap(({ argChoices = [], description }) =>
    argChoices.map((word) => ({ word, description })),
  );
  const flags = help.visibleOptions(command).map(
    ({ short, long, description, required, argChoices, flags }): Flag => ({
      names: [short, long].filter((name) => name !== undefined),
      description,
      value: required ? (argChoices ?? (/<(file|folder|inventory)>/.test(flags) ? 'file' : 'text')) : 'none',
    }),
  );
  const words = [...commands.map((each) => ({ word: each.name(), description: each.description() })), ...choices];
  return [{ path, words, flags }, ...command.commands.flatMap((each) => stopsOf(each, `${path} ${each.name()}`))];
}
