import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { count } from '../../model/text.js';
import { type LogPage, MOST_LOG_LINES } from '../api.js';
import { address, ask } from './http.js';
import { useLive } from './live.js';
import { Find, Pending } from './parts.js';
import { runLink } from './route.js';
import { clock, moment } from './words.js';

export function Logs({ run, cluster, node, step }: { run: string; cluster: string; node?: string; step?: string }) {
  const [find, setFind] = useState('');
  const [following, setFollowing] = useState(true);
  const path = (cursor?: string): string =>
    address(['runs', run, 'clusters', cluster, 'log'], { node, step, find: find.trim(), cursor });
  const live = useLive<LogPage>(path(), 1000, async (last) => {
    const { at, data } = await ask<LogPage>(path(last?.cursor));
    const lines = last && data.follows ? [...last.lines, ...data.lines].slice(-MOST_LOG_LINES) : data.lines;
    return { at, data: { ...data, lines } };
  });
  const box = useRef<HTMLDivElement>(null);
  const { data } = live;
  useLayoutEffect(() => {
    if (following) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [following, data?.cursor, data?.total]);
  if (!data) return <Pending live={live} />;

  const { lines, total } = data;
  return (
    <section class="card pane" aria-label="Logs">
      <div class="line">
        <h2>
          {node ? `${cluster}/${node}` : cluster} {step && lines[0]?.step}
        </h2>
        {(node || step) && <a href={runLink(run, { cluster, tab: 'logs' })}>Show the whole cluster</a>}
        <span class="dim">
          {lines.length < total && `The last ${lines.length} of `}
          {count(total, 'line')}, in UTC
        </span>
        <label class="push">
          <input type="checkbox" checked={following} onChange={(event) => setFollowing(event.currentTarget.checked)} />{' '}
          Follow
        </label>
        <Find label="Find in the log" value={find} onFind={setFind} />
      </div>
      <div
        ref={box}
        class="log"
        role="log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setFollowing(scrollHeight - scrollTop - clientHeight < 8)
        }
      >
        {lines.map((line) => (
          <div key={line.index} class={line.text === 'failed' ? 'failed' : undefined}>
            <time class="dim" title={moment(line.time)}>
              {clock(line.time)}
            </time>
            <span class="dim">{[line.node, line.step].filter(Boolean).join(' ')}</span>
            <span>{line.text}</span>
          </div>
        ))}
        {lines.length === 0 && <p class="empty">{find ? 'No line matches.' : 'Nothing has been logged here.'}</p>}
      </div>
    </section>
  );
}
