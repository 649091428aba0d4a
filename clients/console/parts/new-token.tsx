import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.ts";
import { named } from "../format.ts";
import { reload, useLoad } from "../load.ts";
import { useMe } from "../session.ts";
import { Dialog, DialogForm } from "./dialog.tsx";
import { EnrolCommand } from "./installs.tsx";
import { Loaded } from "./states.tsx";
import { Copyable } from "./values.tsx";

interface Props {
  readonly title: string;
  readonly primary?: boolean;
  readonly issue: (fields: FormData) => Promise<{ token: string }>;
  /** This says how to use the token, once it is made. */
  readonly usage: ComponentChildren;
  readonly children: ComponentChildren;
}

function NewToken({ title, primary, issue, usage, children }: Props): VNode {
  const [state, setState] = useState<{ token?: string }>();
  const onClose = (): void => {
    setState(undefined);
    reload();
  };
  return (
    <>
      <button type="button" class={primary ? "primary" : ""} aria-haspopup="dialog" onClick={() => setState({})}>
        {title}
      </button>
      {state && (
        <Dialog title={title} onClose={onClose}>
          {(close) =>
            state.token ? (
              <div class="stack" tabIndex={-1} ref={(element) => element?.focus()}>
                <p>
                  <strong>Copy this token now.</strong> The hub keeps only its hash, and cannot show it again.
                </p>
                <Copyable what="the token" text={state.token} />
                {usage}
                <div class="row end">
                  <button type="button" class="primary" onClick={close}>
                    Done
                  </button>
                </div>
              </div>
            ) : (
              <DialogForm
                verb="Make a token"
                onCancel={close}
                onSubmit={async (fields) => setState(await issue(fields))}
              >
                {children}
              </DialogForm>
            )
          }
        </Dialog>
      )}
    </>
  );
}

function commonTerms(fields: FormData): { label: string; lifeSecs: number } {
  return { label: String(fields.get("label")), lifeSecs: Number(fields.get("days")) * 86_400 };
}

function CommonFields({ days, example }: { days: number; example: string }): VNode {
  return (
    <>
      <label>
        Days until it ends
        <input name="days" type="number" min={1} max={3650} defaultValue={String(days)} required />
      </label>
      <label>
        Label
        <input name="label" maxLength={300} placeholder={example} />
      </label>
    </>
  );
}

export function AddInstall(): VNode {
  const { signIn } = useMe().hub;
  const issue = (fields: FormData): Promise<{ token: string }> =>
    call("POST /api/tokens/enrolment", {
      body: { ...commonTerms(fields), team: fields.get("team")?.toString(), uses: Number(fields.get("uses")) },
    });
  const usage = (
    <>
      <p>
        Save it on the machine as <code>token.txt</code>, and run this there:
      </p>
      <EnrolCommand tokenFile="token.txt" />
    </>
  );
  return (
    <NewToken title="Add an install" primary issue={issue} usage={usage}>
      {signIn && (
        <>
          <h3>For a person</h3>
          <p>Send them this command. They sign in, and their groups give them a team.</p>
          <EnrolCommand />
        </>
      )}
      <h3>For a machine</h3>
      <p>
        A build runner or a server enrols with a token.
        {!signIn && " People can sign in instead, once hub.toml has [oidc]."}
      </p>
      <div class="fieldset">
        <TeamField />
        <label>
          Machines that may use it
          <input name="uses" type="number" min={1} max={1_000_000} defaultValue="1" required />
        </label>
        <CommonFields days={7} example="Build runners" />
      </div>
    </NewToken>
  );
}

function TeamField(): VNode {
  return (
    <Loaded from={useLoad("GET /api/policies", { query: { limit: 1 } })}>
      {({ teams }) => (
        <label>
          Team
          <select name="team" disabled={teams.length === 0}>
            {teams.length === 0 && <option>The policy has none</option>}
            {teams.map((team) => (
              <option key={team} value={team}>
                {named(team)}
              </option>
            ))}
          </select>
        </label>
      )}
    </Loaded>
  );
}

export function AddApiToken(): VNode {
  const { url } = useMe().hub;
  const issue = (fields: FormData): Promise<{ token: string }> =>
    call("POST /api/tokens/api", {
      body: { ...commonTerms(fields), role: fields.get("role") === "admin" ? "admin" : "auditor" },
    });
  const usage = (
    <p>
      The <code>garrison hub</code> commands read it from <code>GARRISON_HUB_TOKEN</code>, with{" "}
      <code>GARRISON_HUB_URL={url}</code>.
    </p>
  );
  return (
    <NewToken title="Add an API token" issue={issue} usage={usage}>
      <p>It acts for you in scripts and on the command line, and ends if you are revoked.</p>
      <div class="fieldset">
        <label>
          Role
          <select name="role">
            <option value="auditor">Auditor: reads only</option>
            <option value="admin">Admin</option>
          </select>
        </label>
        <CommonFields days={90} example="Prometheus" />
      </div>
    </NewToken>
  );
}
