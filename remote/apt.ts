import type { KubernetesSource } from '../model/apt-sources.js';
import { type Offers, PACKAGES, type PackageName } from '../model/facts.js';
import { Fault, type Observed } from '../model/fault.js';
import type { JoinVersions } from '../model/join.js';
import { scrub, tail } from '../model/text.js';
import { minorOf, releaseIn, sortVersions, type Version } from '../model/version.js';
import type { Host } from './host.js';
import { readHost } from './host-facts.js';
import { assignments, script } from './script.js';

export type PackageVersions = Partial<Record<PackageName, Version>>;

/** Kubernetes's packages on one host. Look-ups and downloads use a state of their own, never the system's lists. */
export class Apt {
  constructor(
    private readonly host: Host,
    private readonly source: KubernetesSource,
    readonly installed: PackageVersions,
  ) {}

  static async on(host: Host): Promise<Apt> {
    const { facts, source } = await readHost(host);
    if (source && facts.packages) return new Apt(host, source, releasesOf(facts.packages.installed));
    throw new Fault(
      'packages',
      `${host.name} has no apt source for Kubernetes.`,
      'Add one under /etc/apt/sources.list.d.',
    );
  }

  /** What the source offers of each minor, signatures checked. It works in a scratch folder, which it removes. */
  async offers(minors: readonly number[]): Promise<Offers> {
    const records = await this.host.run(script('apt-offers', this.entries(minors)), 600_000);
    const offer = (minor: number): Observed<Version[]> => {
      const error = records.get(`error-${minor}`);
      if (error === undefined) return { ok: true, value: this.releasesIn(records.text(`offers-${minor}`), minor) };
      // Upstream has no path at all for a minor that is not out yet.
      if (/\b404\b|does not have a Release file/.test(error)) return { ok: true, value: [] };
      return { ok: false, fault: this.updateFault(minor, scrub(error)).info };
    };
    return Object.fromEntries(minors.map((minor) => [minor, offer(minor)]));
  }

  /** Downloads these releases, and the installed ones too where the source still has them, for a rollback. */
  stageScript(releases: readonly Version[]): string {
    const OPTIONAL = sortVersions(Object.values(this.installed)).filter((release) => !releases.includes(release));
    return script('apt-stage', {
      ...this.entries([...releases, ...OPTIONAL].map(minorOf)),
      RELEASES: releases,
      OPTIONAL,
    });
  }

  /** For a host that joins: kubeadm and the kubelet are installed whether it has them or not, and held. */
  joinScript({ kubeadm, kubelet }: JoinVersions): string {
    const installed = { ...this.installed, kubeadm, kubelet };
    const text = new Apt(this.host, this.source, installed).installScript(
      { kubeadm, kubelet, kubectl: kubelet },
      minorOf(kubeadm),
    );
    return assignments({ REQUIRED: ['kubeadm', 'kubelet'] }) + text;
  }

  /** Installs those of `versions` that the host has at all, keeps every hold, and points the source at a minor. */
  installScript(versions: PackageVersions, sourceMinor: number | undefined): string {
    const wanted = PACKAGES.flatMap((name) => (versions[name] && this.installed[name] ? [[name, versions[name]]] : []));
    const RELEASES = wanted.map(([, release = '']) => release);
    return script('apt-install', {
      ...this.entries(RELEASES.map(minorOf)),
      NAMES: wanted.map(([name = '']) => name),
      RELEASES,
      SOURCE_TEXT: sourceMinor !== undefined && this.source.fileFor(sourceMinor),
    });
  }

  private entries(minors: readonly number[]): { SOURCE_PATH: string; MINORS: number[]; ENTRIES: string[] } {
    const MINORS = [...new Set(minors)];
    return { SOURCE_PATH: this.source.path, MINORS, ENTRIES: MINORS.map((minor) => this.source.entryFor(minor)) };
  }

  /** The releases in which every installed package is on offer. */
  private releasesIn(madison: string, minor: number): Version[] {
    const rows = [...madison.matchAll(/^\s*(\S+) \| *(\d+\.\d+\.\d+)-/gm)].map(([, name, release = '']) => ({
      name,
      release,
    }));
    return sortVersions(rows.map(({ release }) => release)).filter(
      (release) =>
        minorOf(release) === minor &&
        Object.keys(this.installed).every((name) => rows.some((row) => row.name === name && row.release === release)),
    );
  }

  private updateFault(minor: number, output: string): Fault {
    const cause = tail(output.match(/^[WE]: .*/m)?.[0] ?? output, 1).slice(0, 400);
    const remedy = /sign|GPG|NO_PUBKEY|EXPKEYSIG/i.test(output)
      ? "Install the repository's current signing key. kubeferry never turns signature checks off."
      : 'Check that the node can reach the repository.';
    return new Fault(
      'packages',
      `The package source in ${this.source.path} cannot be read for 1.${minor}: ${cause}`,
      remedy,
    );
  }
}

export function releasesOf(installed: Partial<Record<PackageName, string>>): PackageVersions {
  return Object.fromEntries(
    PACKAGES.map((name) => [name, releaseIn(installed[name])]).filter(([, release]) => release),
  );
}
