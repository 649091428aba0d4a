import * as z from "zod";

export const text = z.string().min(1).max(4096);

export const wholeNumber = z.number().int().min(0);

export const httpUrl = text.superRefine((value, context) => {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    context.addIssue("must be a URL that starts with http:// or https://");
  } else if (url.username || url.password) {
    context.addIssue("must not hold a user name or a password");
  } else if (url.hash) {
    context.addIssue("must not have a #fragment");
  }
});
