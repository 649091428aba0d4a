export interface Session {
  readonly id: string;
  /** The folder as the client named it. */
  readonly cwd: string;
  /** The same folder, symlinks resolved. */
  readonly root: string;
}
