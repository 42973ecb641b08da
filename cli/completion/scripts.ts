import { quote } from 'shlex';
import type { Flag, Stop } from './outline.js';

// The scripts are tables. They never call kubeferry, and never expand what has been typed.

/** The arms of a `case "$at/$previous"`, which bash and zsh write alike. */
function valueArms(stops: Stop[], actionFor: (value: Flag['value']) => string): string {
  return stops
    .flatMap(({ path, flags }) =>
      flags
        .filter(({ value }) => value !== 'none')
        .map(
          ({ names, value }) =>
            `    ${names.map((name) => quote(`${path}/${name}`)).join('|')}) ${actionFor(value)} ;;`,
        ),
    )
    .join('\n');
}

function paths(stops: Stop[]): string {
  return stops.map(({ path }) => quote(path)).join('|');
}

function bash(stops: Stop[]): string {
  const offer = (value: Flag['value']): string =>
    typeof value === 'object'
      ? `offer=${quote(value.join(' '))}`
      : value === 'file'
        ? 'compopt -o default 2>/dev/null'
        : ':';
  const arms = stops.map(({ path, words, flags }) => {
    const list = (items: string[]): string => quote(items.join(' '));
    return `      ${quote(path)}) offer=${list(words.map(({ word }) => word))} flags=${list(flags.flatMap(({ names }) => names))} ;;`;
  });
  return `_kubeferry() {
  local at=kubeferry current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} word offer='' flags=''
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$at $word" in ${paths(stops)}) at="$at $word" ;; *) break ;; esac
  done
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  case "$at/$previous" in
${valueArms(stops, offer)}
    *)
      case $at in
${arms.join('\n')}
      esac
      if [[ $current == -* ]]; then offer=$flags; fi ;;
  esac
  COMPREPLY=()
  for word in $offer; do
    if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
  done
}
complete -F _kubeferry kubeferry`;
}

function zsh(stops: Stop[]): string {
  const offer = (value: Flag['value']): string =>
    `${typeof value === 'object' ? `compadd -- ${value.map(quote).join(' ')}` : value === 'file' ? '_files' : ':'}; return`;
  const arms = stops.map(({ path, words, flags }) => {
    const offers = words.map(({ word, description }) => quote(`${word}:${description}`));
    const options = flags.flatMap(({ names, description }) => names.map((name) => quote(`${name}:${description}`)));
    return `    ${quote(path)}) offer=(${offers.join(' ')}); flags=(${options.join(' ')}) ;;`;
  });
  return `#compdef kubeferry
_kubeferry() {
  local at=kubeferry previous=\${words[CURRENT-1]} word
  local -a offer flags
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case "$at $word" in ${paths(stops)}) at="$at $word" ;; *) break ;; esac
  done
  if compset -P 1 '--*='; then previous=\${IPREFIX%=}; fi
  case "$at/$previous" in
${valueArms(stops, offer)}
  esac
  case $at in
${arms.join('\n')}
  esac
  if [[ $PREFIX == -* ]]; then _describe option flags; else _describe command offer; fi
}
if [[ \${funcstack[1]} == _kubeferry ]]; then _kubeferry "$@"; else compdef _kubeferry kubeferry; fi`;
}

function fish(stops: Stop[]): string {
  const word = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const lines = stops.flatMap(({ path, words, flags }) => {
    const complete = `complete -c kubeferry -n ${word(`__kubeferry_at ${path}`)}`;
    return [
      ...words.map((each) => `${complete} -a ${word(each.word)} -d ${word(each.description)}`),
      ...flags.map(({ names, description, value }) => {
        const spelled = names.map((name) => name.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l ')));
        const takes =
          typeof value === 'object'
            ? ` -x -a ${word(value.join(' '))}`
            : { none: '', text: ' -x', file: ' -rF' }[value];
        return `${complete} ${spelled.join(' ')}${takes} -d ${word(description)}`;
      }),
    ];
  });
  return `function __kubeferry_at
    set -l at kubeferry
    for word in (commandline -opc)[2..]
        contains -- "$at $word" ${stops.map(({ path }) => word(path)).join(' ')}; or break
        set at "$at $word"
    end
    test "$at" = "$argv"
end
complete -c kubeferry -f
${lines.join('\n')}`;
}

export const SCRIPTS = { bash, zsh, fish };
