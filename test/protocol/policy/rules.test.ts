import { describe, expect, test } from "vitest";
import { argvMatches, commandMatches, provesSuccess, Rules } from "../../../protocol/policy/rules.ts";
import { policySchema } from "../../../protocol/policy/schema.ts";

const each = (decision, matches, more = {}) => matches.map((match) => ({ id: match, match, decision, ...more }));
const rulesOf = (commands, tools = []) => new Rules(policySchema.parse({ name: "t", version: 1, commands, tools }));
const BASE = [
  ...each("allow", ["cd", "git log", "git status", "git commit", "npm test", "wc", "tail", "grep", "echo"]),
  ...each("deny", ["npm publish", "git push"]),
];
const base = rulesOf(BASE);
const BUILTINS = ["read", "printf", "test", "[", "export", "declare", "unset", "set", "eval", "trap", "alias"];
const wide = rulesOf([...BASE, ...each("allow", ["cat", "find", "xargs", "env", "bash", "sh", "npx", ...BUILTINS])]);
const lines = (text) =>
  text
    .trim()
    .split(/\n\s*/)
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("§", "$").replaceAll("´", "`"));

/** One command a line; ⏎ stands for a line break, § for a dollar and ´ for a backtick. */
function decides(rules, decision, text) {
  test.each(lines(text))(`${decision}: %j`, (command) => expect(rules.judgeCommand(command).decision).toBe(decision));
}

describe("with a few rules", () => {
  decides(
    base,
    "allow",
    `
    cd pkg && git log | wc -l
    npm test 2>&1 | tail -5
    npm test 2>/dev/null
    grep "a; npm publish" f.txt && echo ok
    git commit -F - <<'EOF'⏎npm publish $(npm publish)⏎EOF
    for f in *.js; do wc -l "$f"; done
    CI=1 timeout -k 1 60 nice -n 5 nohup npm test
    time npm test
    n=$(git log | wc -l); echo "$n" >&2
    if [[ -f a && $x == b* ]]; then echo a; else echo b; fi
    for ((i=0; i<3; i++)); do echo $((i + 1)); done
    count() { wc -l "$1"; }; count a
    git log $range -- {a,b}.txt HEAD@{1}
    git commit -m push
    wc -l < a.txt; wc <(git log) # npm publish`,
  );
  decides(
    base,
    "deny",
    String.raw`
    git status && npm publish
    git status;npm publish
    git status⏎npm publish
    echo $(npm publish)
    bash -lc 'npm publish'
    env CI=1 npm publish
    /usr/bin/npm publish
    git -C . push
    git -c a=b --no-pager -C "$d" push
    n\pm 'pub'lish
    git $'\x70ush'
    {npm,publish}
    git {p..p}u{sh,ll}
    "$HOME"/bin/npm publish
    echo ´echo \´npm publish\´´
    echo "§{x:-$(npm publish)}"
    echo $((1 + $(npm publish)))
    wc <<EOF⏎$(npm publish)⏎EOF
    echo a > >(npm publish)
    f() { npm publish; }
    sudo -u root timeout 5 xargs -n1 npm publish
    sudo --unheard-of x npm publish
    env -S 'npm publish'
    env -i -u A npm publish
    find . -exec sh -c 'git push' \;
    eval npm publish
    trap 'git push' EXIT
    watch -n 1 'git push'
    command exec stdbuf -oL setsid git push
    bash <<'EOF'⏎git push⏎EOF
    flock a.lock -c 'git push'
    npx -y npm publish`,
  );
  decides(
    base,
    "ask",
    String.raw`
    git status; make
    npm test > out.txt
    ./git status
    PATH=. git status
    $TOOL status
    eval "$x"
    echo "unclosed
    echo $(if)
    git status &&
    git -C . status
    g\it status
    git {status,}
    ./timeout 5 git status
    npm_config_script_shell=x npm test
    https_proxy=x npm test
    for PATH in .; do git status; done
    echo §{PATH:=.}
    echo $((PATH=1))
    false && f() { echo; }; f
    git $verb`,
  );
});

describe("with wrappers and builtins allowed too", () => {
  decides(
    wide,
    "allow",
    String.raw`
    git commit -m "$(cat <<'EOF'⏎Don't (yet) npm publish, {a,b}⏎EOF⏎)"
    find . -name '*.js' -exec wc -l {} + | xargs -I{} echo {}
    git log | while IFS= read -r line; do printf '%s\n' "$line"; done
    set -euo pipefail; export CI=1; [ "$a" = "$b" ] && bash -c 'npm test'
    i=0; while [ $i -lt 3 ]; do i=$((i+1)); done`,
  );
  decides(
    wide,
    "ask",
    String.raw`
    x='a[$(make)]'; echo $((x))
    x='a[$(make)]'; [[ $x -eq 1 ]]
    cat <<E⏎§{u:-'$(make)'}⏎E
    echo §{!x}
    echo §{x@P}
    echo §{a[x]}
    echo §{a:x}
    echo {$,}{x@P}
    test -v 'a[$(make)]'
    [ $x ]
    printf -v PATH .
    printf %n PATH
    read 'a[$(make)]'
    declare -n x=PATH
    a=(); declare a='($(make))'
    export PATH=.
    env LD_PRELOAD=x git status
    set -k
    alias git=make
    g() { unset f; }; f() { echo; }; g; f
    f() { echo; }; env f
    echo make | bash
    bash -c "$x"
    echo make | xargs env
    xargs -I{} sh -c 'echo {}'
    find . $x
    find . -exec {} \;
    timeout $x git status
    !(make)
    cat < /dev/tcp/host.invalid/80
    cat < "$x"
    echo 1<a.txt >/dev/stdout`,
  );
});

describe("options in a deny rule", () => {
  const rules = rulesOf([
    ...each("allow", ["git", "rm"]),
    ...each("deny", ["git push --force", "git push -f", "rm -rf /"]),
  ]);
  decides(rules, "deny", "git push origin main --force\ngit push --force=x\ngit push -uf\nrm -f a -r /\nrm -fr /");
  decides(rules, "ask", 'git push origin $x\ngit "$x" -f\ngit push --forc\ngit $x');
  decides(rules, "allow", 'git push --force-with-lease\ngit log $x\ngit push origin "fix/$x"\nrm -r /\ngit log -f');
});

test("gives each part its rule, and the whole the deciding part's", () => {
  const rules = rulesOf([...BASE, ...each("deny", ["make"], { reason: "No." })]);
  expect(rules.judgeCommand("cd a && make | cc")).toEqual({
    decision: "deny",
    rule: "make",
    reason: "No.",
    parts: [
      { subject: "cd a", decision: "allow", rule: "cd" },
      { subject: "make", decision: "deny", rule: "make", reason: "No." },
      { subject: "cc", decision: "ask" },
    ],
    writes: [],
    observed: [],
  });
});

test.each([
  ["echo > a 2>> b &> /dev/null", "allow", ["a", "b"]],
  ["cd x && echo > a", "allow", ["x/a"]],
  ["(cd x && echo > a); echo > b", "allow", ["x/a", "b"]],
  ["cd x; echo > a", "ask", ["x/a"]],
  ["cd x || echo > a", "ask", ["x/a"]],
  ["for i in 1 2; do echo > a; cd x; done", "ask", ["a"]],
  ["echo > $f", "ask", []],
  ["echo > ~/a", "ask", ["~/a"]],
  ["echo > /dev/tcp/host.invalid/80", "ask", ["/dev/tcp/host.invalid/80"]],
])("with write_file allowed, %s is %s", (command, decision, writes) => {
  expect(rulesOf(BASE, each("allow", ["write_file"])).judgeCommand(command)).toMatchObject({ decision, writes });
});

test("tools have defaults, and the strictest rule wins", () => {
  const rules = rulesOf([], [...each("allow", ["mcp__ops__*"]), ...each("deny", ["*deploy"])]);
  const names = ["grep", "edit_file", "mcp__a__b", "mcp__ops__plan", "mcp__ops__deploy"];
  expect(names.map((name) => rules.judgeTool(name).decision)).toEqual(["allow", "ask", "ask", "allow", "deny"]);
});

test.each([
  ["allow", "bash", "make", "allow"],
  ["allow", "*", "make", "ask"],
  ["allow", "bash", "$x", "ask"],
  ["allow", "bash", "git push", "deny"],
  ["ask", "ba*", "git status", "ask"],
  ["deny", "bash", "", "deny"],
  ["deny", "write_file", "echo > a", "deny"],
])("a tool rule to %s %s makes %j %s", (decision, match, command, expected) => {
  expect(rulesOf(BASE, each(decision, [match])).judgeCommand(command).decision).toBe(expected);
});

test("a rule that observes decides nothing", () => {
  const observing = { mode: "observe" };
  const rules = rulesOf([...BASE, ...each("deny", ["wc -c"], observing), ...each("allow", ["make"], observing)]);
  const observed = [{ rule: "wc -c", decision: "deny", subject: "wc -c" }];
  expect(rules.judgeCommand("wc -c")).toMatchObject({ decision: "allow", observed });
  expect(rules.judgeCommand("make").decision).toBe("ask");
});

test("what is too long or too deep asks", () => {
  const nested = `${"echo $(".repeat(5000)}echo${")".repeat(5000)}`;
  for (const command of [`echo ${"a".repeat(200_000)}`, nested, `${"nice ".repeat(5000)}echo`, "echo a\0b"])
    expect(base.judgeCommand(command).decision).toBe("ask");
});

test("patterns match on their own, in both ways", () => {
  expect(commandMatches("psql", "cat q | sudo /usr/bin/psql -d x")).toBe(true);
  expect(commandMatches("psql", "echo psql")).toBe(false);
  expect(argvMatches("npx * serve", ["npx", "a", "serve", "-v"])).toBe(true);
  expect(argvMatches("server", ["./server"])).toBe(false);
});

describe("proof of success", () => {
  test.each(
    lines(`
    npm test
    cd x && npm test 2>&1
    timeout 60 npm test
    cd x; CI=1 npm test > log && echo ok
    set -o pipefail; npm test | tail`),
  )("%s is one", (command) => expect(provesSuccess("npm test", command)).toBe(true));
  test.each(
    lines(`
    npm test || true
    npm test | tail
    npm test; echo
    npm test &
    ! npm test
    true || npm test
    echo npm test
    npm test --help
    npm test $x
    exit 0 && npm test
    npm() { true; }; npm test
    trap 'exit 0' EXIT; npm test
    PATH=. npm test
    echo $(npm test)`),
  )("%s is none", (command) => expect(provesSuccess("npm test", command)).toBe(false));
});
