import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { generate } from "selfsigned";

export interface CompanyCa {
  /** The CA's certificate, for `ca_file` or NODE_EXTRA_CA_CERTS. */
  readonly caFile: string;
  /** A server's key and certificate for 127.0.0.1 and localhost, signed by that CA. */
  readonly tls: { readonly key: string; readonly cert: string };
}

export async function makeCompanyCa(directory: string, name = "company"): Promise<CompanyCa> {
  const common = { keyType: "ec", algorithm: "sha256", notBeforeDate: new Date(Date.now() - 60_000) } as const;
  const ca = await generate([{ name: "commonName", value: `${name} test CA` }], {
    ...common,
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true, critical: true },
    ],
  });
  const server = await generate([{ name: "commonName", value: "localhost" }], {
    ...common,
    ca: { key: ca.private, cert: ca.cert },
    extensions: [
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        altNames: [
          { type: 2, value: "localhost" },
          { type: 7, ip: "127.0.0.1" },
        ],
      },
    ],
  });
  const caFile = join(directory, `${name}-ca.pem`);
  await writeFile(caFile, ca.cert);
  return { caFile, tls: { key: server.private, cert: server.cert } };
}
