import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { call, calling } from "../../../support/agent.ts";
import { PATIENT, plain } from "../editor.ts";

const read = (path) => calling(call("read_file", { path }));
const edit = (path, old, to) => calling(call("edit_file", { path, old, new: to }));
const onDisk = (file) => readFileSync(file, "utf8");

export async function buffers({ rig, model, page, chat, open, say, sent }) {
  const name = "notes.txt";
  const file = rig.write(name, "one\r\ntwo\r\n");
  // The editor and the model know the file by different names.
  const link = "link.txt";
  symlinkSync(file, join(rig.project, link));
  await open(link);
  await page.keyboard.press("Control+End");
  await page.keyboard.type("unsaved");
  model.queue(read(name), edit(name, "one", "1"), edit(name, "one", "ONE"), "Edited.");
  await say("Change the first line");
  await chat.getByLabel("Reason to reject").fill("Use capitals");
  expect(sent()).toContain("unsaved");
  await chat.getByLabel("Reason to reject").press("Enter");
  await chat.locator(".waiting .added", { hasText: "ONE" }).waitFor();
  expect(sent()).toContain("Use capitals");
  await chat.locator(".waiting button").first().click();
  await chat.getByText("Edited.").waitFor();
  expect(onDisk(file)).toBe("ONE\r\ntwo\r\nunsaved");

  await open(link);
  await page.keyboard.type("!");
  await say("/undo", "has changed since");
  await open(link);
  await page.keyboard.press("Control+s");
  await expect.poll(() => onDisk(file), PATIENT).toBe("ONE\r\ntwo\r\nunsaved!");
}

/** An edit that does not reach the disk is a failed call, and leaves the buffer as it was. */
export async function failedSaves({ rig, model, page, chat, open, command, say, sent, shoot }) {
  const approveEdit = async (name) => {
    model.queue(read(name), edit(name, "one", "ONE"), `Tried ${name}`);
    await say("Change it");
    await chat.locator(".waiting button").first().click();
    await chat.getByText(`Tried ${name}`).waitFor();
    expect(sent()).toContain("could not be saved");
    await chat.locator(".failed", { hasText: `The editor did not write ${name}` }).waitFor();
  };
  const shown = (name) => expect.poll(() => plain(page.locator(`[data-uri$="${name}"] .view-lines`)), PATIENT);

  const locked = rig.write("locked.txt", "one");
  await open("locked.txt");
  await approveEdit("locked.txt");
  await shown("locked.txt").toBe("one");
  expect(onDisk(locked)).toBe("one");

  const pulled = rig.write("pulled.txt", "one");
  await open("pulled.txt");
  await page.keyboard.type("mine ");
  await page.locator(".tab.dirty", { hasText: "pulled.txt" }).waitFor();
  rig.write(pulled, "one, from a pull");
  await approveEdit("pulled.txt");
  await shoot("unsaved");
  await shown("pulled.txt").toBe("mine one");
  expect(onDisk(pulled)).toBe("one, from a pull");
  await command("File: Revert File");
}

export async function modes({ rig, model, page, chat, open, say, shoot }) {
  const [opened, closed] = ["opened.txt", "closed.txt"].map((name) => rig.write(name, "one\n"));
  const mode = chat.getByLabel("Mode", { exact: true });
  // The editor gives this file one kind of line end, which a save would write.
  const mixed = rig.write("mixed.txt", "one\ntwo\r\nthree\n");
  await open("mixed.txt");
  await open("opened.txt");
  await mode.selectOption("Accept edits");
  model.queue(
    ...["opened.txt", "closed.txt", "mixed.txt"].flatMap((name) => [read(name), edit(name, "one", "ONE")]),
    calling(call("write_file", { path: "new.txt", content: "new\n" })),
    "Edited them.",
  );
  await say("Change them");
  // The policy's rule for new files still asks.
  await chat.locator(".waiting", { hasText: "new.txt" }).getByRole("button", { name: "Reject" }).click();
  await chat.getByText("Edited them.").waitFor();
  await page.locator(".view-line", { hasText: "ONE" }).waitFor();
  expect([opened, closed, mixed].map(onDisk)).toEqual(["ONE\n", "ONE\n", "ONE\ntwo\r\nthree\n"]);
  expect(await page.locator(".tab", { hasText: "closed.txt" }).count()).toBe(0);
  await say("/diff");
  await chat.locator(".answer .added", { hasText: "ONE" }).nth(1).waitFor();
  await shoot("diff");
  await say("/undo", "Undone");
  expect([opened, closed].map(onDisk)).toEqual(["one\n", "one\n"]);

  await say("/mode read only");
  await expect.poll(() => mode.inputValue(), PATIENT).toBe("read_only");
  model.queue(read("opened.txt"), edit("opened.txt", "one", "1"), "I may only read.");
  await say("Once more", "I may only read.");
  expect(await chat.locator(".denied .title").last().textContent()).toBe("Edit opened.txt");
  expect(onDisk(opened)).toBe("one\n");
}
