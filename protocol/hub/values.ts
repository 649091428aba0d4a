import * as z from "zod";

export const MICROS_PER_USD = 1_000_000;

export const count = z.number().int().min(0);

/** This is an amount in whole millionths of a dollar, up to a billion dollars. */
export const microUsd = count.max(1e15);

/** This is a time in milliseconds since 1970. */
export const time = count;

export const month = z.string().regex(/^\d{4}-\d\d$/);

export const opaqueId = z.string().regex(/^[\w-]{8,64}$/);

/** PostgreSQL cannot store a NUL, so no text may hold one. */
export function plainText(max: number): z.ZodString {
  return z
    .string()
    .max(max)
    .refine((text) => !text.includes("\0"), "must not hold a NUL character");
}

export function toMicroUsd(usd: number): number {
  return Math.round(usd * MICROS_PER_USD);
}

export function monthAt(time: number): string {
  return new Date(time).toISOString().slice(0, 7);
}
