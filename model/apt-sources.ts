export interface SourceFile {
  path: string;
  text: string;
}

/** A line of a `.list` file, or a stanza of a `.sources` file. */
interface Entry {
  file: SourceFile;
  text: string;
  urls: string[];
}

const MINOR_IN_URL = /(?<=\/)v1\.(\d+)(?=\/|$)/;
// CRI-O's repositories have a path per minor too, on the same server, and must be left alone.
const UPSTREAM_LAYOUT = /\/core(:|%3a)?\/stable(:|%3a)?\/v1\.\d+(\/|$)/i;

function entriesOf(file: SourceFile): Entry[] {
  if (!file.path.endsWith('.sources')) {
    return file.text.split('\n').flatMap((text) => {
      const url = text.match(/^\s*deb\s+(?:\[[^\]]*\]\s*)?(\S+)/)?.[1];
      return url === undefined ? [] : [{ file, text, urls: [url] }];
    });
  }
  return file.text.split(/\n\s*\n/).flatMap((text) => {
    const urls = text.match(/^URIs:(.*(?:\n[ \t].*)*)/im)?.[1]?.match(/\S+/g);
    return urls && !/^Enabled:\s*(no|false)/im.test(text) ? [{ file, text, urls: [...urls] }] : [];
  });
}

/** The apt entry that provides Kubernetes on one node. */
export class KubernetesSource {
  private constructor(private readonly entry: Entry) {}

  /** `origins` are the names of apt's lists that offer kubeadm. They are the best sign, but may be absent. */
  static find(files: readonly SourceFile[], origins: readonly string[]): KubernetesSource | undefined {
    const listName = (url: string): string => `${url.replace(/^.*?\/\/([^/@]*@)?|\/+$/g, '').replaceAll('/', '_')}_`;
    const entries = files.flatMap(entriesOf);
    const signs: ((url: string, entry: Entry) => boolean)[] = [
      (url) => origins.some((origin) => origin.startsWith(listName(url))),
      (url) => UPSTREAM_LAYOUT.test(url),
      (url, { file }) => /kubernetes|k8s/i.test(`${file.path} ${url}`) && !/cri-?o/i.test(`${file.path} ${url}`),
    ];
    for (const sign of signs) {
      const matches = entries.filter((entry) => entry.urls.some((url) => sign(url, entry)));
      const sources = matches.map((entry) => new KubernetesSource(entry));
      // Some nodes gain a line with each upgrade. The newest is the one in use.
      if (sources.length > 0) return sources.sort((a, b) => (b.minor ?? 0) - (a.minor ?? 0))[0];
    }
    return undefined;
  }

  get path(): string {
    return this.entry.file.path;
  }

  /** Undefined for a mirror that holds all minors under one path. */
  get minor(): number | undefined {
    const digits = this.entry.urls.join(' ').match(MINOR_IN_URL)?.[1];
    return digits === undefined ? undefined : Number(digits);
  }

  /** The entry alone, pointed at a minor. */
  entryFor(minor: number): string {
    const { text, urls } = this.entry;
    // Word by word, past the comments, which may quote the same URL.
    return text.replace(/#.*|\S+/g, (word) =>
      !word.startsWith('#') && urls.some((url) => word.endsWith(url))
        ? word.replace(MINOR_IN_URL, `v1.${minor}`)
        : word,
    );
  }

  /** The whole file with this entry pointed at a minor, and every other byte as it was. */
  fileFor(minor: number): string {
    const { file, text } = this.entry;
    const parts = file.text.split(file.path.endsWith('.sources') ? /(\n\s*\n)/ : /(\n)/);
    if (parts.includes(this.entryFor(minor))) return file.text;
    return parts.map((part) => (part === text ? this.entryFor(minor) : part)).join('');
  }
}
