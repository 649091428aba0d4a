import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { GARRISON, makeRig, providerConfig } from "../support/rig.ts";

/** Runs under `nvim -l`, and drives a second Neovim as a user would: by keys alone. */
const DRIVER = `
local child = vim.fn.jobstart({ 'nvim', '--clean', '-n', '-u', arg[1], '--embed', '--headless', arg[2] }, { rpc = true })
local function lua(code) return vim.rpcrequest(child, 'nvim_exec_lua', code, {}) end
local function keys(text) vim.rpcrequest(child, 'nvim_input', text) end
local function await(code)
  assert(vim.wait(30000, function() return lua('return not not (' .. code .. ')') end, 20), 'never true: ' .. code)
end
local GHOST = [[vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('nvim.lsp.inline_completion'), 0, -1, { details = true })]]
lua([[
  answers = 0
  vim.api.nvim_create_autocmd('LspRequest', { callback = function(event)
    local request = event.data.request
    if request.type == 'complete' and request.method == 'textDocument/inlineCompletion' then answers = answers + 1 end
  end })
]])
await('#vim.lsp.get_clients({ bufnr = 0 }) > 0')
for index = 3, #arg do
  keys(arg[index])
  if vim.env.KEY_MS then vim.wait(tonumber(vim.env.KEY_MS)) else await('answers >= ' .. index - 2) end
end
if vim.env.KEY_MS then await('#' .. GHOST .. ' > 0') end
local seen = { ghost = lua('return vim.tbl_map(function(mark) return mark[4].virt_text[1][1] end, ' .. GHOST .. ')') }
seen.unasked = lua([[return vim.fn.execute('messages')]])
seen.answers = lua('return answers')
local tick = lua('return vim.b.changedtick')
keys('<Tab>')
await('vim.b.changedtick > ' .. tick)
lua([[vim.o.columns = 1000]])
keys('<Esc>:silent write<CR>:GarrisonExplain<CR>')
await([[vim.fn.execute('messages'):find('Garrison: ')]])
seen.explained = lua([[return vim.fn.execute('messages')]])
vim.fn.jobstop(child)
io.stdout:write(vim.json.encode(seen))
`;

/**
 * Opens a file with the documented set-up, types each run of keys and awaits its answer, then presses Tab and saves.
 * With `KEY_MS` in the environment, it types at that pace instead, and then awaits ghost text.
 */
async function typeIn(rig, path, content, ...keys) {
  const [, setUp] = /```lua\n(.*?)```/s.exec(readFileSync("docs/editors.md", "utf8"));
  const command = rig.write("../bin/garrison", `#!/bin/sh\nexec "${process.execPath}" "${GARRISON}" "$@"\n`);
  chmodSync(command, 0o755);
  const file = rig.write(path, content);
  const scripts = [rig.write("../driver.lua", DRIVER), rig.write("../init.lua", setUp)];
  const env = { ...rig.env, PATH: dirname(command) + delimiter + rig.env.PATH };
  const { stdout } = await promisify(execFile)("nvim", ["--clean", "-l", ...scripts, file, ...keys], {
    env,
    cwd: rig.project,
    timeout: 60_000,
  });
  return { ...JSON.parse(stdout), saved: readFileSync(file, "utf8") };
}

async function governedRig() {
  const rig = await makeRig({ config: (url) => `${providerConfig(url)}[completion]\ndeadline_ms = 30000\n` });
  rig.write(".git/HEAD", "ref: refs/heads/main\n");
  await rig.serve();
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  return rig;
}

test.each(["\n", "\r\n"])("Neovim shows ghost text and Tab accepts it, with line ends %j", async (end) => {
  const rig = await governedRig();
  rig.model.answer("first +\n  second;");
  const seen = await typeIn(rig, "a.js", `// sum${end}/* é😀 */${end}`, "GA const sum = ");
  expect(seen.ghost).toEqual(["first +"]);
  expect(seen.saved).toBe(`// sum${end}/* é😀 */ const sum = first +${end}  second;${end}`);
  expect(rig.model.requests[0].body.messages.at(-1).content).toBe("// sum\n/* é😀 */ const sum = <|cursor|>\n");
});

test("typing that is slower than Neovim's own pause sends no request for each key", async () => {
  const rig = await governedRig();
  rig.env.KEY_MS = "240";
  rig.model.answer("1;");
  const seen = await typeIn(rig, "a.js", "\n", ..."iconst total = ");
  expect(seen.saved).toBe("const total = 1;\n");
  expect(seen.answers).toBeGreaterThan(10);
  // A busy machine can stretch a gap into a pause.
  expect(rig.model.requests.length).toBeLessThan(5);
});

test("in an excluded file Neovim shows nothing, one refusal is sealed, and the command explains it", async () => {
  const rig = await governedRig();
  const seen = await typeIn(rig, "vault/keys.js", "\n", "iconst ", "MARKER ", "= ");
  expect(seen).toMatchObject({ ghost: [], unasked: "", saved: "const MARKER = \t\n" });
  expect(seen.explained).toContain("exclude");
  expect(rig.trail("refusal")).toHaveLength(1);
  expect(JSON.stringify(rig.trail("refusal"))).toContain("exclude");
  expect(rig.model.requests).toEqual([]);
  expect(rig.leaks()).not.toContain("MARKER");
  expect((await rig.cli("trail", "verify")).code).toBe(0);
});
