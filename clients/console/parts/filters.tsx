import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { named } from "../format.ts";
import { useLoad } from "../load.ts";
import { type Period, presets } from "../period.ts";
import { go, here, useQuery } from "../router.ts";
import { useMe } from "../session.ts";

const TYPING_MS = 200;
/** A year that is still being typed is earlier than this. */
const EARLIEST = "2000-01-01";

export function Search({ label }: { label: string }): VNode {
  const { q = "" } = useQuery();
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      go(here({ q: typed || undefined }), "replaceState");
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={300}
      value={typed ?? q}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
    />
  );
}

/** Chooses one value of the URL's query. `any` words the choice of none. */
export function Choice({
  name,
  label,
  any,
  options,
}: {
  name: string;
  label: string;
  any: string;
  options: readonly (readonly [value: string, label: string])[];
}): VNode {
  const value = useQuery()[name];
  const all =
    value === undefined || options.some(([each]) => each === value)
      ? options
      : [...options, [value, named(value)] as const];
  return (
    <select
      aria-label={label}
      value={all.findIndex(([each]) => each === value)}
      onChange={({ currentTarget }) => go(here({ [name]: all[Number(currentTarget.value)]?.[0] }))}
    >
      <option value={-1}>{any}</option>
      {all.map(([each, text], index) => (
        <option key={each} value={index}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function TeamChoice(): VNode {
  return useMe().isMember ? <Chips names={["team"]} /> : <PolicyTeams />;
}

function PolicyTeams(): VNode {
  const teams = useLoad("GET /api/policies", { query: { limit: 1 } }).data?.teams ?? [];
  return (
    <Choice
      name="team"
      label="Team"
      any="All teams"
      options={[...teams.map((team) => [team, named(team)] as const), ["", "No team"]]}
    />
  );
}

/** With `any`, a period can be left open. */
export function PeriodChoice({ period: { from, to }, any }: { period: Partial<Period>; any?: string }): VNode {
  const choices: [string, Partial<Period>][] = [...(any ? [[any, {}] as [string, object]] : []), ...presets()];
  const [custom, setCustom] = useState(false);
  const chosen = custom ? -1 : choices.findIndex(([, each]) => each.from === from && each.to === to);
  const choose = (index: number): void => {
    const period = choices[index]?.[1];
    setCustom(!period);
    if (period) go(here({ from: period.from, to: period.to }));
  };
  // Moving one end past the other takes the other along.
  const setFrom = (day: string): void => go(here({ from: day, to: to && to < day ? day : to }));
  const setTo = (day: string): void => go(here({ from: from && from > day ? day : from, to: day }));
  return (
    <>
      <select aria-label="Period" value={chosen} onChange={({ currentTarget }) => choose(Number(currentTarget.value))}>
        {choices.map(([label], index) => (
          <option key={label} value={index}>
            {label}
          </option>
        ))}
        <option value={-1}>Other days</option>
      </select>
      {chosen === -1 && (
        <span class="row days">
          <Day label="First day" value={from} onFocus={() => setCustom(true)} onPick={setFrom} />
          <span class="muted">to</span>
          <Day label="Last day" value={to} onFocus={() => setCustom(true)} onPick={setTo} />
        </span>
      )}
    </>
  );
}

function Day({
  label,
  value = "",
  onFocus,
  onPick,
}: {
  label: string;
  value: string | undefined;
  onFocus: () => void;
  onPick: (day: string) => void;
}): VNode {
  const input = useRef<HTMLInputElement>(null);
  // Setting a date field's value while it is typed in would lose the digits so far.
  useEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
  }, [value]);
  return (
    <input
      ref={input}
      type="date"
      aria-label={label}
      min={EARLIEST}
      max="9999-12-31"
      onFocus={onFocus}
      onChange={({ currentTarget }) => currentTarget.value >= EARLIEST && onPick(currentTarget.value)}
    />
  );
}

/** Shows the filters that a link set and that have no control of their own, each with a way to remove it. */
export function Chips({ names }: { names: readonly string[] }): VNode {
  const query = useQuery();
  return (
    <>
      {names.map((name) => {
        const value = query[name];
        if (value === undefined) return null;
        return (
          <a key={name} class="chip" href={here({ [name]: undefined })}>
            <span class="unseen">Remove the filter </span>
            <span class="muted">{name === "policyVersion" ? "policy version" : name}</span>{" "}
            {value && name === "person" ? (
              <PersonName id={value} />
            ) : value && name === "install" ? (
              <HostName id={value} />
            ) : (
              named(value, name === "person" ? "Machines" : "None")
            )}
          </a>
        );
      })}
    </>
  );
}

function PersonName({ id }: { id: string }): VNode {
  return <>{named(useLoad("GET /api/people/:id", { params: { id } }).data?.name ?? id.slice(0, 12))}</>;
}

function HostName({ id }: { id: string }): VNode {
  return <>{named(useLoad("GET /api/installs/:id", { params: { id } }).data?.host, id.slice(0, 12))}</>;
}
