// undici's index also loads fetch, WebSocket, caches and mocks. The daemon needs only these two files of it.
declare module "undici/lib/dispatcher/pool.js" {
  export { Pool as default } from "undici";
}

declare module "undici/lib/core/connect.js" {
  export { buildConnector as default } from "undici";
}
