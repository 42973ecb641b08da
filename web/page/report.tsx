import { useState } from 'preact/hooks';
import type { Problem } from '../api.js';
import { address, problemOf, request } from './http.js';
import { Notice } from './parts.js';

/** Fetched, since a plain link cannot carry the token. */
export function ReportButtons({ run }: { run: string }) {
  const [problem, setProblem] = useState<Problem | undefined>(undefined);
  const save = async (format: string, extension: string): Promise<void> => {
    setProblem(undefined);
    try {
      const href = URL.createObjectURL(await (await request(address(['runs', run, 'report'], { format }))).blob());
      Object.assign(document.createElement('a'), { href, download: `kubeferry-${run}.${extension}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      setProblem(problemOf(error));
    }
  };
  return (
    <>
      {problem && <Notice problem={problem} />}
      <span class="joined">
        <button type="button" title="Download the report as HTML" onClick={() => save('html', 'html')}>
          Report
        </button>
        <button
          type="button"
          aria-label="Report as Markdown"
          title="Download the report as Markdown"
          onClick={() => save('markdown', 'md')}
        >
          .md
        </button>
      </span>
    </>
  );
}
