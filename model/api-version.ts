/** Of the fleet file, and of every JSON document that a command prints. */
export const API_VERSION = 'kubeferry/v1';
