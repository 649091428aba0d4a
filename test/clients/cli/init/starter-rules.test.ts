import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { starterPolicy } from "../../../../clients/cli/init/starter-files.ts";
import { checkPolicy } from "../../../../protocol/policy/checked.ts";
import { parsePolicy } from "../../../../protocol/policy/parse.ts";
import { Rules } from "../../../../protocol/policy/rules.ts";

const source = Buffer.from(starterPolicy([]));
const policy = parsePolicy(source, "policy.toml");
const rules = new Rules(policy);
const lines = (text) => text.trim().split(/\n\s*| · /);
const decide = (command) => rules.judgeCommand(command).decision;

test("the starter passes its own check, and decides each example as its rule does", () => {
  expect(checkPolicy(source, "policy.toml").name).toBe("personal");
  for (const { examples, decision } of policy.commands) expect(decide(examples[0]), examples[0]).toBe(decision);
});

test.each([
  ["git diff HEAD~1 | head -50 && npm test 2>&1 | tail", "allow"],
  ["find . -name '*.ts' -exec grep -l x {} + | sort | uniq -c", "allow"],
  ["git ls-files | xargs wc -l", "allow"],
  ["rg --pretty x", "allow"],
  ["find . -exec rm {} +", "ask"],
  ["sed -i s/a/b/ f", "ask"],
  ["git branch -D old", "ask"],
  ["sort --out=f g", "ask"],
  ["echo -o f | xargs sort", "ask"],
  ["git commit -m x", "ask"],
  ["npm run lint:format", "ask"],
  ["npm run lint:format:check", "allow"],
  ["npx eslint -f ./formatter.js .", "ask"],
  ["npx vitest run --reporter=./reporter.js", "ask"],
  ["npx eslint -f json src/", "allow"],
  ["pytest --result-log=out", "ask"],
  ["flake8 --install-hook git", "ask"],
])("%s: %s", (command, decision) => expect(decide(command)).toBe(decision));

test("the starter is about a page long", () => expect(starterPolicy([]).split("\n").length).toBeLessThan(125));

test("of 200 commands as agents write them, only these ask", () => {
  const commands = lines(readFileSync("test/fixtures/agent-commands.txt", "utf8")).filter(
    (line) => !line.startsWith("#"),
  );
  expect(new Set(commands).size).toBe(200);
  expect(commands.filter((command) => decide(command) !== "allow")).toMatchInlineSnapshot(`
    [
      "git diff $(git merge-base HEAD main) --name-only",
      "NODE_OPTIONS=--experimental-vm-modules npx jest",
      "npx turbo run test --filter=web",
      "PYTHONPATH=src pytest -q",
      "python -c "import django; print(django.__version__)"",
    ]
  `);
});

test("the usual spellings are allowed", () => {
  const commands = lines(`
    git --no-pager diff · git -C packages/api status · git branch -a · git stash list · node --version · tree -L 2
    sed -n '1,120p' src/app.ts · pnpm run test · npm run lint · npx vitest run · uv run pytest · .venv/bin/pytest -q · ruff check .
    sed -n -e '/[a-z]w/,+3{s|a|b|g;p}' -e '$=' f · sed 5q f · git branch --merged main · git tag · npm exec -- jest -t x
    npm test a.test.js · yarn run eslint . · npx jest --coverage · uv pip list · cargo test --target wasm32-wasip1`);
  expect(commands.filter((command) => decide(command) !== "allow")).toEqual([]);
});

test("nothing is allowed whose purpose is to write, fetch or run an unknown program", () => {
  const commands = lines(`
    git branch -D x · sed -i s/a/b/ f · sed -n '1e date' f · git -c core.pager=x log · npx some-package
    sed -n 'w out' f · sed 's/a/b/w out' f · sed 's/a/b/ w out' f · sed s/a/date/e f · sed -n 'p;W out' f · sed -n p f -i · sed -ni p f
    sed -f script f · sed -n p --in-place f · sed -e p -e 'e date' f · sed 's/[/]/p/w x/' f · sed "$s" f · sed -n p $f · sed 'w x' -e p
    awk 'BEGIN{system("date")}' · awk '{print > "out"}' f · awk '{print | "sh"}' f · awk '{"date" | getline}' · awk -f x f · awk -i inplace 1 f
    find . -delete · find . -fprintf out %p · find . -exec ./x {} + · fd -x rm · rg --pre ./x a · rg a $opt · sort -uo a a · tree -o out
    uniq a b · uniq a* · xxd -r a b · date -s now · file -C -m x · env ./x · xargs rm · ls | xargs sed -n p · python -m json.tool a b
    git diff --output=x · git -C a log --output x · git stash show --outp=x · git grep -Ovim a · git --exec-path=. log · git -C $x log
    git branch new · git branch -v new · git branch --list -D a · git branch --list --no-list a · git branch -m a b · git branch --format --list a
    git tag v1 · git tag -d v1 · git remote add a b · git remote -v update · git config user.name me · git config -e · git reflog expire --all
    git stash · git stash pop · git worktree add x · git fetch · git -p log · git --git-dir=x log
    npx ls · npx pytest · npx go test · npx -y vitest · npx vitest@1 · npx -p x vitest · npx ./vitest · pnpm dlx vitest · uvx ruff check
    npm exec vitest --package=x · uv run --with x pytest · uv run x.py · uv run jest · yarn cat x · ./pytest · .venv/bin/x · .venv/bin/ls
    npm test --script-shell=./x · npm run test --node-options=x · pnpm test --config.script-shell=x · npm run lint -- --fix · pnpm lint --fix
    npm run lint:fix · npm run test:update · npm run build · npm install · pnpm add x · yarn · npm lint · npm --version install · pnpm fix:check
    npx eslint --fix . · eslint -o out . · prettier --write . · prettier -w . · prettier -wl . · biome check --write · jest -u · jest --updateSnapshot
    vitest --outputFile=x · vitest init browser · jest --config '{}' · jest --coverageDirectory=src · vitest list --json=x
    pylint --output-format=json:x a · mocha -r ./x · playwright install
    tsc · tsc --noEmit false · tsc -p --noEmit · tsc --noEmit --generateTrace x · node x.js · node -e 1 · node --test --import ./x · node --check -r ./x a
    pytest --basetemp=src · pytest --junitxml=x · pytest -p x · pytest --snapshot-update · pytest @args · pytest --cov-report=xml:a · tox -e release
    python x.py · python -c 1 · python -m x · python -m pip install x · uv pip install x · pip list --outdated · pip download x · source x.sh
    ruff check --fix · ruff check --config fix=true · ruff format . · black . · black --exclude --check . · black -- --check · isort .
    mypy --install-types · mypy --html-report x · pylint --init-hook=x a · flake8 --output-file=x · pyright --createstub x
    go test -exec ./x · go test --toolexec=x · go vet -vettool=x · go test -c · go test -coverprofile=x · go test -ldflags=x · go env -w A=b
    go run . · go get x · gofmt -w . · gofmt -l -w . · golangci-lint run --fix
    cargo fmt · cargo clippy --fix · cargo test --config x · cargo test --target-dir x · cargo run · cargo install x · cargo +nightly test
    mvn test deploy · mvn test -Djvm=x · mvn exec:exec · ./gradlew test publish · gradle test -I x · make test install · make test SHELL=x · make -f x test · make`);
  expect(commands.filter((command) => decide(command) !== "ask")).toEqual([]);
});
