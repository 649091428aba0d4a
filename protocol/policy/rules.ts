import { moment } from "../../system/clock.ts";
import { CommandMatcher } from "./command-matcher.ts";
import type { CommandRule, RuleDecision, ToolRule } from "./rule-schemas.ts";
import type { Policy } from "./schema.ts";
import { exceptionCommand } from "./scopes/granted.ts";
import type { Exception } from "./scopes/schemas.ts";
import type { CommandPart, Run } from "./shell/analysis.ts";
import { IndirectCommands } from "./shell/indirect.ts";
import { NO, Pattern, YES } from "./shell/pattern.ts";
import { plainForm } from "./shell/plain-form.ts";
import { readCommand } from "./shell/walk.ts";
import { type Argument, literal, programName } from "./shell/words.ts";
import { matchesWildcard } from "./wildcard.ts";

export { provesSuccess } from "./shell/success.ts";

export interface Verdict {
  readonly decision: RuleDecision;
  readonly rule?: string;
  readonly reason?: string;
  /** These exceptions made it ask where it would have denied. */
  readonly exceptions?: readonly string[];
}

export interface PartVerdict extends Verdict {
  readonly subject: string;
}

export interface Observation {
  readonly rule: string;
  readonly decision: "ask" | "deny";
  readonly subject: string;
}

/** A call's decision is that of the strictest part. */
export interface CallVerdict extends Verdict {
  readonly parts: PartVerdict[];
  /**
   * These are the literal targets of redirections, from the starting folder. Where that is not certain, the part at
   * least asks.
   */
  readonly writes: string[];
  /** These rules are in observe mode, and would have been stricter than the decision. */
  readonly observed: Observation[];
}

type Argv = readonly Argument[];

const STRICTNESS = { allow: 0, ask: 1, deny: 2 } as const;
/** With no rule, only these tools run unasked. Any other asks, so a tool that is not known is never allowed by omission. */
const RUNS_BY_DEFAULT: ReadonlySet<string> = new Set([
  "read_file",
  "list_directory",
  "glob",
  "grep",
  "search_contexts",
  "update_plan",
  "command_output",
  "stop_command",
  "ask_user",
  "trade_commitment",
  "escalate",
]);

/** This class judges calls by a policy's [[commands]] and [[tools]]. */
export class Rules {
  readonly #tools: readonly ToolRule[];
  readonly #byProgram = new Map<string, CommandMatcher[]>();
  readonly #anyProgram: CommandMatcher[] = [];
  readonly #deniesAny: boolean;
  readonly #hasHub: boolean;
  readonly #exceptions: readonly Exception[];

  constructor(policy: Pick<Policy, "commands" | "tools" | "hub">, exceptions: readonly Exception[] = []) {
    this.#hasHub = policy.hub !== undefined;
    this.#exceptions = exceptions;
    this.#tools = policy.tools;
    this.#deniesAny = policy.commands.some(({ decision, mode }) => decision === "deny" && mode === "enforce");
    for (const matcher of policy.commands.flatMap(CommandMatcher.allOf)) {
      const { pattern } = matcher;
      const wild = pattern.program.includes("*");
      if (!wild && !this.#byProgram.has(pattern.program)) this.#byProgram.set(pattern.program, []);
      (this.#byProgram.get(pattern.program) ?? this.#anyProgram).push(matcher);
    }
  }

  judgeTool(name: string): CallVerdict {
    const seen: Observation[] = [];
    return conclude([this.#tool(name, name, seen)], [], seen);
  }

  judgeCommand(command: string): CallVerdict {
    const seen: Observation[] = [];
    const forBash = this.#toolRules("bash", "bash", seen);
    const lift = forBash.find(({ match, decision }) => match === "bash" && decision === "allow");
    const unmatched: Verdict = lift ? verdictOfRule(lift) : { decision: "ask" };
    const { list } = readCommand(command);
    const indirect = new IndirectCommands();
    const parts = list.flatMap((piece) => this.#part(piece, unmatched, seen, indirect) ?? []);
    if (indirect.exhausted && this.#deniesAny)
      parts.push({
        subject: command.slice(0, 200),
        decision: "ask",
        reason: "It is too complex to judge; split it into simpler commands.",
      });
    if (parts.length === 0) parts.push({ subject: command, ...unmatched });
    const overall = strictest(forBash.map(this.#verdictOf));
    if (overall && overall.decision !== "allow") parts.unshift({ subject: "bash", ...overall });
    const writes = list.flatMap((piece) => (piece.kind === "write" ? (piece.path ?? []) : []));
    return conclude(parts, [...new Set(writes)], seen);
  }

  #part(
    piece: CommandPart,
    unmatched: Verdict,
    seen: Observation[],
    indirect: IndirectCommands,
  ): PartVerdict | undefined {
    const { subject } = piece;
    if (piece.kind === "unclear") return { subject, decision: "ask", reason: piece.reason };
    if (piece.kind === "run") {
      const verdict = this.#run(piece, indirect.of(piece), seen) ?? (piece.incidental ? undefined : unmatched);
      return verdict && { subject, ...verdict };
    }
    const part = this.#tool("write_file", subject, seen);
    if (piece.located || part.decision !== "allow") return part;
    return { subject, decision: "ask", reason: "Which file it writes is decided only at run time." };
  }

  #run({ argv, subject, incidental }: Run, indirect: readonly Argv[], seen: Observation[]): Verdict | undefined {
    const plain = plainForm(argv);
    const allowing = this.#matchersFor([argv, plain]).filter(
      (matcher) =>
        matcher.rule.decision === "allow" &&
        matcher.rule.mode === "enforce" &&
        !incidental &&
        matcher.allows(argv, plain),
    );
    const certain = allowing.map(({ rule }) => this.#verdictOf(rule));
    const possible: Verdict[] = [];
    // An ask rule sees every spelling that an allow rule saw, so that no spelling gets past it.
    const asked = allowing.some(({ rule }) => rule.usual_spellings) ? [argv, plain, ...indirect] : [argv];
    const denied = [...new Set([...asked, ...indirect])];
    for (const { rule, pattern, source } of this.#matchersFor(denied)) {
      if (rule.decision === "allow") continue;
      const match = (rule.decision === "deny" ? denied : asked).reduce(
        (best, form) => Math.max(best, pattern.catches(form)),
        NO,
      );
      if (match === NO) continue;
      if (rule.mode === "observe") {
        const decision = match === YES ? rule.decision : "ask";
        if (!seen.some((each) => each.rule === rule.id && each.subject === subject && each.decision === decision))
          seen.push({ rule: rule.id, decision, subject });
      } else if (match === YES) certain.push(this.#verdictOf(rule));
      else possible.push({ decision: "ask", rule: rule.id, reason: `Its arguments could amount to "${source}".` });
    }
    return strictest([...certain, ...possible]);
  }

  /** A lifted rule still matches as a deny does, so every spelling that it denied now asks. */
  readonly #verdictOf = (rule: CommandRule | ToolRule): Verdict => {
    const lifting = rule.decision === "deny" && this.#exceptions.find((each) => each.rule === rule.id);
    if (!lifting) return verdictOfRule(this.#hasHub ? withExceptionAdvice(rule) : rule);
    const until = `The exception "${lifting.id}" lets it ask until ${moment(lifting.expires)}.`;
    const reason = [rule.reason, until, lifting.reason].filter(Boolean).join(" ");
    return { decision: "ask", rule: rule.id, reason, exceptions: [lifting.id] };
  };

  #matchersFor(forms: readonly Argv[]): CommandMatcher[] {
    const programs = new Set(forms.map(([program]) => programName(program?.value ?? "")));
    return [...programs].flatMap((program) => this.#byProgram.get(program) ?? []).concat(this.#anyProgram);
  }

  #tool(name: string, subject: string, seen: Observation[]): PartVerdict {
    const verdict = strictest(this.#toolRules(name, subject, seen).map(this.#verdictOf));
    return { subject, ...(verdict ?? { decision: RUNS_BY_DEFAULT.has(name) ? "allow" : "ask" }) };
  }

  /** Returns the enforced rules that match. Those that only observe go to `seen`. */
  #toolRules(name: string, subject: string, seen: Observation[]): ToolRule[] {
    const matching = this.#tools.filter(({ match }) => matchesWildcard(match, name));
    for (const { id, mode, decision } of matching)
      if (mode === "observe" && decision !== "allow") seen.push({ rule: id, decision, subject });
    return matching.filter(({ mode }) => mode === "enforce");
  }
}

/** Says whether any part of `command` matches as a deny rule would: past paths, options, wrappers and runners. */
export function commandMatches(pattern: string, command: string): boolean {
  const compiled = new Pattern(pattern);
  const indirect = new IndirectCommands();
  return readCommand(command).list.some(
    (piece) =>
      piece.kind === "run" && [piece.argv, ...indirect.of(piece)].some((argv) => compiled.catches(argv) === YES),
  );
}

/** Says whether a program and its arguments match as an allow rule would. */
export function argvMatches(pattern: string, argv: readonly string[]): boolean {
  return new Pattern(pattern).allows(argv.map(literal));
}

function withExceptionAdvice(rule: CommandRule | ToolRule): CommandRule | ToolRule {
  const { id, decision, reason, exception_secs: secs } = rule;
  if (decision !== "deny" || secs === undefined) return rule;
  const advice = `The user can ask for an exception, in a terminal of their own: \`${exceptionCommand({ rule: id, secs })}\`.`;
  return { ...rule, reason: reason === undefined ? advice : `${reason} ${advice}` };
}

function verdictOfRule({ id, decision, reason }: CommandRule | ToolRule): Verdict {
  return { decision, rule: id, ...(reason === undefined ? {} : { reason }) };
}

/**
 * Returns the strictest verdict. Among equals, that is the first that an exception lifted, or else the first that a rule
 * decided, or else the first. One that asks names the exceptions of them all.
 */
function strictest<Each extends Verdict>(verdicts: readonly Each[]): Each | undefined {
  const weight = ({ decision, rule, exceptions }: Verdict): number =>
    STRICTNESS[decision] * 3 + (exceptions ? 2 : rule === undefined ? 0 : 1);
  const most = verdicts.reduce<Each | undefined>(
    (most, each) => (most && weight(most) >= weight(each) ? most : each),
    undefined,
  );
  if (!most?.exceptions) return most;
  return { ...most, exceptions: [...new Set(verdicts.flatMap(({ exceptions = [] }) => exceptions))] };
}

function conclude(parts: PartVerdict[], writes: string[], seen: readonly Observation[]): CallVerdict {
  const { subject: _, ...verdict } = strictest(parts) ?? { subject: "", decision: "ask" };
  const observed = seen.filter(({ decision }) => STRICTNESS[decision] > STRICTNESS[verdict.decision]);
  return { ...verdict, parts, writes, observed };
}
