import { expect, onTestFinished, test } from "vitest";
import { Egress } from "../../../../daemon/tools/shell/egress.ts";
import { allows, isLocalAddress, parseHosts, parseTarget } from "../../../../daemon/tools/shell/hosts.ts";
import { startProxy } from "../../../support/proxy.ts";
import { serveLocally } from "../../../support/shell.ts";

test.each([
  ["a.example", "A.example.:443", true],
  ["a.example", "b.a.example:443", false],
  ["*.a.example", "b.a.example:443", true],
  ["*.a.example", "a.example:443", false],
  ["*.a.example", "ba.example:443", false],
  ["a.example:443", "a.example:80", false],
  ["[::1]:8080", "[0::1]:8080", true],
  ["localhost:8080", "127.0.0.1:8080", true],
  ["127.0.0.1:8080", "127.0.0.1:8081", false],
])("%s and %s: %s", (entry, target, expected) => {
  expect(allows(parseHosts([entry]), parseTarget(target))).toBe(expected);
});

test("local addresses are known in every spelling", () => {
  const local = ["127.1.2.3", "0.0.0.0", "169.254.1.1", "::1", "::", "fe80::1", "::ffff:127.0.0.1"];
  expect([...local, "192.0.2.1", "2001:db8::1"].filter(isLocalAddress)).toEqual(local);
});

test("a listed name that leads to loopback is refused", async () => {
  const port = await serveLocally(() => {});
  const egress = new Egress(parseHosts(["a.example"]), {}, async () => [{ address: "127.0.0.1", family: 4 }]);
  await expect(egress.open({ host: "a.example", port }, "https")).rejects.toThrow("loopback");
  expect([...egress.notes].join()).toContain(`a.example:${port}`);
});

test("the daemon's proxy is used, with its login, unless NO_PROXY lists the host", async () => {
  const port = await serveLocally((_, response) => response.end("hello"));
  const proxy = await startProxy({ login: "a:b" });
  onTestFinished(() => proxy.close());
  const env = { HTTPS_PROXY: proxy.url.replace("//", "//a:b@"), NO_PROXY: "b.example" };
  const egress = new Egress(parseHosts(["*.example"]), env, () => Promise.reject(new Error("no such name")));
  const { socket } = await egress.open({ host: "a.example", port }, "https");
  socket.write("GET / HTTP/1.0\r\n\r\n");
  expect((await socket.toArray()).join("")).toContain("hello");
  await expect(egress.open({ host: "b.example", port }, "https")).rejects.toThrow("no such name");
  expect(proxy.requests.map(({ target }) => target)).toEqual([`a.example:${port}`]);
});
