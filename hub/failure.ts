const STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  too_many: 429,
  bug: 500,
  identity_provider: 502,
  unavailable: 503,
} as const;

/** This is an expected failure of a request. Its message names the cause and the fix, and goes to the caller. */
export class HubFailure extends Error {
  readonly code: keyof typeof STATUS;

  constructor(code: keyof typeof STATUS, message: string) {
    super(message);
    this.code = code;
  }

  get status(): number {
    return STATUS[this.code];
  }
}
