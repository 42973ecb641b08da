import type { Check } from '../../finding.js';
import { addons } from './addons.js';
import { coreDnsImagePath } from './coredns-image-path.js';
import { coreDnsVersion } from './coredns-version.js';
import { corefile } from './corefile.js';
import { editConflicts } from './edit-conflicts.js';
import { guardedEdits } from './guarded-edits.js';
import { handEdits } from './hand-edits.js';
import { images } from './images.js';

/** The checks of what was changed since kubeadm built the cluster, and of where its images come from. */
export const CUSTOMISATION_CHECKS: readonly Check[] = [
  handEdits,
  editConflicts,
  guardedEdits,
  addons,
  coreDnsVersion,
  corefile,
  coreDnsImagePath,
  images,
];
