import { Argument, type Command } from 'commander';
import { lazily } from './lazily.js';

/** These print a file in another program's format, and so have no `-o`. */
export function addSetup(program: Command): void {
  program
    .command('schema')
    .description("print the fleet file's JSON Schema, for an editor")
    .action(lazily(async () => (await import('./commands/schema.js')).schema));
  program
    .command('completion')
    .description('print the completion script for a shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(['bash', 'zsh', 'fish']))
    .action(lazily(async () => (await import('./commands/completion.js')).completion));
}
