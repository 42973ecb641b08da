import { useState } from 'preact/hooks';
import type { State } from '../../model/run.js';
import { count } from '../../model/text.js';
import type { ClusterBrief, Overview, Tally } from '../api.js';
import { Needs } from './needs.js';
import { Badge, Bar, Find, Prose, StateFilter, Versions } from './parts.js';
import { link, runLink } from './route.js';
import { describeWave, RunCard } from './run-head.js';
import { totalOf } from './words.js';

export function FleetPage({ overview: { active, waves }, now }: { overview: Overview; now: number }) {
  const [find, setFind] = useState('');
  const [state, setState] = useState<State | undefined>(undefined);
  const clusters = waves.flatMap((wave) => wave.clusters);
  const tally: Tally = {};
  for (const each of clusters) if (each.state) tally[each.state] = (tally[each.state] ?? 0) + 1;
  const matches = (cluster: ClusterBrief): boolean =>
    (state === undefined || cluster.state === state) &&
    [cluster.name, ...cluster.versions].some((text) => text.toLowerCase().includes(find.trim().toLowerCase()));

  return (
    <>
      <Needs needs={active.flatMap(({ needs }) => needs)} now={now} />
      {active.map((run) => (
        <RunCard
          key={run.run}
          run={run}
          now={now}
          heading={
            <h2>
              {run.kind} <a href={runLink(run.run)}>{run.run}</a>
            </h2>
          }
        />
      ))}
      {active.length === 0 && (
        <p class="card dim">
          <Prose text="No run is active. Start one with `kubeferry upgrade`." />
        </p>
      )}
      <div class="line toolbar">
        <h1>Fleet</h1>
        <StateFilter tally={tally} chosen={state} onChoose={setState} />
        <span class="push">
          <Find label="Find a cluster or a version" value={find} onFind={setFind} />
        </span>
      </div>
      {waves
        .filter((wave) => wave.clusters.some(matches))
        .map((wave) => (
          <section key={wave.name} class="wave">
            <div class="line">
              <h2>{wave.name ?? 'All clusters'}</h2>
              <span class="dim">{describeWave(wave)}</span>
            </div>
            <ul class="tiles">
              {wave.clusters.filter(matches).map((cluster) => (
                <li key={cluster.name}>
                  <Tile cluster={cluster} />
                </li>
              ))}
            </ul>
          </section>
        ))}
      {!clusters.some(matches) && <p class="empty">No cluster matches.</p>}
      <p class="dim">Versions are the kubelets', as a run last saw them. The dashboard asks no host.</p>
    </>
  );
}

function Tile({ cluster }: { cluster: ClusterBrief }) {
  const { name, state, run, nodes } = cluster;
  const size = totalOf(nodes);
  return (
    <a
      class={`tile ${state ?? 'untouched'}`}
      href={run ? runLink(run.id, { cluster: name }) : link(['history'], { cluster: name })}
    >
      <span class="line">
        <strong title={name}>{name}</strong>
        <Badge state={state}>{run && run.kind !== 'upgrade' ? `${run.kind} ${state}` : undefined}</Badge>
      </span>
      <span class="line">
        <Versions cluster={cluster} />
        {size > 0 && <span class="dim">{count(size, 'node')}</span>}
      </span>
      {size > 0 && state !== 'succeeded' && state !== 'pending' && <Bar tally={nodes} />}
    </a>
  );
}
