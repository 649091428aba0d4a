import type { Entry } from "../../../protocol/trail/entries.ts";
import { installNamedBy, type VerifierKey } from "../../../protocol/trail/key.ts";
import { type Verification, verifyTrail } from "../../../protocol/trail/verify/verify.ts";
import { oneLine } from "../../../protocol/trail/wording/fields.ts";
import { EXIT } from "../../../system/exit.ts";
import { CommandError } from "../failure.ts";
import { keyFor } from "./report/scan.ts";
import { describeFailure } from "./verification-text.ts";

const COMMIT_ENTRY = Buffer.from('"commit"');

/** This is what a trail says of a commit. */
export interface SealedCommit {
  readonly agent: string;
  readonly seq: number;
  readonly trail: string;
  readonly install: string | undefined;
  /** This is the commit's id when it was made. */
  readonly sealedAs: string;
  /** The agent only rebased, picked or reworded it, and no trail says that an agent wrote its patch. */
  readonly replayed?: true;
}

/** This class holds the commits that trails record, by their ids and by their patches. */
export class SealedCommits {
  readonly #byId = new Map<unknown, SealedCommit>();
  readonly #byPatch = new Map<unknown, SealedCommit>();
  /** This maps the id of each replayed commit to its patch. */
  readonly #replayed = new Map<unknown, unknown>();

  get hasPatches(): boolean {
    return this.#byPatch.size > 0;
  }

  /** Reads one trail. It throws unless the trail verifies, under one of `keys` if there are any. */
  async read(trail: string, keys: readonly VerifierKey[]): Promise<Verification> {
    let install: string | undefined;
    const onLine = (line: Buffer, seq: number): void => {
      if (seq > 1 && !line.includes(COMMIT_ENTRY)) return;
      const { kind, key, agent, commit, patchId, replayed }: Entry = JSON.parse(line.toString());
      if (seq === 1) install = installNamedBy(String(key));
      if (kind !== "commit") return;
      const sealed = { agent: oneLine(agent, 100), seq, trail, install, sealedAs: oneLine(commit, 100) };
      if (!this.#byId.has(commit)) this.#byId.set(commit, sealed);
      if (replayed === true) this.#replayed.set(commit, patchId);
      // The patch of a commit that an agent only rebased may be a person's.
      if (typeof patchId === "string" && replayed !== true && !this.#byPatch.has(patchId))
        this.#byPatch.set(patchId, sealed);
    };
    const result = await verifyTrail(trail, { key: await keyFor(trail, keys), onLine });
    if (result.exitCode === EXIT.ok) return result;
    throw new CommandError(
      `${trail} does not verify, so nothing is concluded. ${describeFailure(trail, result)}`,
      result.exitCode,
    );
  }

  find(id: string, patchId: string | undefined): (SealedCommit & { readonly match: "id" | "patch" }) | undefined {
    const exact = this.#byId.get(id);
    const same = exact ?? this.#byPatch.get(patchId);
    const replayed = this.#replayed.has(id) && !this.#byPatch.has(this.#replayed.get(id));
    return same && { ...same, match: exact ? "id" : "patch", ...(replayed && { replayed }) };
  }
}
