/** A failure that the user can act on. The CLI prints its message and no stack trace. */
export class LabError extends Error {
  override readonly name = 'LabError';

  constructor(cause: string, remedy?: string) {
    super(remedy === undefined ? cause : `${cause}\n${remedy}`);
  }
}
