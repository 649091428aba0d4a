import { writeFileSync } from "node:fs";
import { jsonSchemas } from "./json-schemas.ts";

for (const [path, text] of Object.entries(jsonSchemas())) writeFileSync(path, text);
