import { join } from 'node:path';
import { run } from '../host/process.js';
import { cached } from './cache.js';

const SOURCES: Record<string, string> = {
  // kubeadm's health-check Job runs `pause -v` and waits for it to exit.
  pause: `
#include <signal.h>
#include <unistd.h>
static void leave(int number) { _exit(0); }
int main(int argc, char **argv) {
  if (argc > 1) return 0;
  signal(SIGTERM, leave);
  signal(SIGCHLD, SIG_IGN);
  for (;;) pause();
}`,
  // Debian has no etcd 3.6, so its image runs 3.5, which knows two of kubeadm's flags by their older names.
  'etcd-3.6': `
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  static char renamed[256];
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "--feature-gates=InitialCorruptCheck=true")) argv[i] = "--experimental-initial-corrupt-check=true";
    if (strstr(argv[i], "--watch-progress-notify-interval=") == argv[i]) {
      snprintf(renamed, sizeof renamed, "--experimental-%s", argv[i] + 2);
      argv[i] = renamed;
    }
  }
  execv("/usr/libexec/etcd", argv);
  perror("/usr/libexec/etcd");
  return 127;
}`,
};

/** Small static programs that take the place of ones which no package offers. */
export function buildStandIns(): Promise<string> {
  return cached('stand-ins', SOURCES, async (folder) => {
    for (const [name, source] of Object.entries(SOURCES)) {
      await run(['gcc', '-static', '-Os', '-o', join(folder, name), '-xc', '-'], { stdin: source });
    }
  });
}
